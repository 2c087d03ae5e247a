"""The entry point. Only the invoked command is loaded, and it imports what it needs when it runs."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

from ..errors import SvgardenError

COMMAND_MODULES = {
    "serve": "serve",
    "generate": "generate",
    "fit": "fit",
    "placeholder": "placeholder",
    "check": "check",
    "convert": "convert",
    "backup": "admin",
    "restore": "admin",
    "invite": "admin",
}
GC_THRESHOLD = 200_000  # allocations between collections at start-up, which creates almost no garbage


def run_command(arguments: list[str]) -> None:
    """Run the subcommand that `arguments` name. Without a valid one, register all of them for the help."""
    import typer

    from .arguments import FastCommand

    has_command = bool(arguments) and arguments[0] in COMMAND_MODULES
    app = typer.Typer(
        help="Breed SVG art by grammatical evolution.",
        no_args_is_help=True,
        add_help_option=not has_command,  # unreachable after a command name, yet it would import pydantic
        add_completion=False,
        pretty_exceptions_enable=False,
        callback=lambda: None,  # without one, typer turns a single registered command into the root
    )
    for name in arguments[:1] if has_command else COMMAND_MODULES:
        module_name = COMMAND_MODULES[name]
        function = getattr(import_module(f".{module_name}", __package__), name)
        panel = "Server administration" if module_name == "admin" else None
        app.command(cls=FastCommand, rich_help_panel=panel)(function)
    app(arguments)


def main() -> None:
    """Run the command line, and report an expected error as one line on standard error with status 1."""
    # No command benefits from OpenBLAS threads, and creating them slows start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] != ["serve"]:
        gc.set_threshold(GC_THRESHOLD)
    try:
        try:
            run_command(sys.argv[1:])
        finally:
            gc.freeze()  # so that interpreter shutdown does not traverse every object
            _flush_standard_output()
    except SvgardenError as error:
        sys.exit(f"svgarden: {error}")
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        sys.exit(f"svgarden: {error.filename or 'Input or output failed'}: {error.strerror or error}.")


def _flush_standard_output() -> None:
    """Flush, and on failure discard the buffer, or the interpreter would report the error again at exit."""
    if sys.stdout is None:
        return
    active_error = sys.exception()
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
        if not isinstance(active_error, SvgardenError):
            raise
