"""Builds a lark parser from one of the syntax files beside this module."""

from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

from lark import Lark, Token, UnexpectedInput, UnexpectedToken
from lark.lexer import BasicLexer, ContextualLexer, LexerState
from platformdirs import user_cache_path


class _OffsetToken(Token):
    __slots__ = ()
    line = column = end_line = end_column = end_pos = None


class _OffsetLexer(BasicLexer):
    """Records only the offset of a token. lark's lexer also counts lines and columns, at twice the cost."""

    def next_token(self, lex_state: LexerState, parser_state: Any = None) -> Token:
        counter, text = lex_state.line_ctr, lex_state.text.text
        [pattern] = self.scanner._mres
        while match := pattern.match(text, counter.char_pos):
            counter.char_pos = match.end()
            if (token_type := match.lastgroup) not in self.ignore_types:
                token = str.__new__(_OffsetToken, value := match[0])
                token.type, token.value, token.start_pos = token_type, value, match.start()
                return self.callback[token_type](token) if token_type in self.callback else token
        return super().next_token(lex_state, parser_state)  # the end of the text, or a lexical error


class _Lexer(ContextualLexer):
    BasicLexer = _OffsetLexer


def build_parser(notation: str, transformer: object) -> Lark:
    """Build the parser for `notation`. It calls the method of `transformer` named after each production."""
    cache_directory = user_cache_path("svgarden")  # building the parse tables would dominate start-up
    with suppress(OSError):
        cache_directory.mkdir(parents=True, exist_ok=True)
    syntax = files(__package__).joinpath(f"{notation}.lark").read_text(encoding="utf-8")
    cache_path = str(cache_directory / f"{notation}-tables") if cache_directory.is_dir() else False
    methods = {
        name: _unpack_arguments(getattr(transformer, name)) for name in dir(transformer) if name[0] != "_"
    }
    return Lark(
        syntax,
        parser="lalr",
        transformer=SimpleNamespace(**methods),
        cache=cache_path,
        _plugins={"ContextualLexer": _Lexer},
    )


def _unpack_arguments(method: Callable[..., Any]) -> Callable[[list[Any]], Any]:
    """Replace lark's `v_args(inline=True)`, whose three layers of wrapping cost a tenth of a parse."""
    return lambda parts: method(*parts)


def get_token_offset(token: Token) -> int:
    """Return the character offset at which `token` starts."""
    return token.start_pos or 0


def get_error_offset(error: UnexpectedInput, text: str) -> tuple[int, bool]:
    """Return the offset of `error` in `text`, and whether the error is an unexpected end of input."""
    is_at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    return len(text.rstrip()) if is_at_end else error.pos_in_stream or 0, is_at_end
