"""The built-in grammars."""
