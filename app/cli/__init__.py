"""The `svgarden` command. `main.py` maps each subcommand to its module."""
