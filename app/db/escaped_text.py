"""PostgreSQL's `text` cannot hold NUL, so it is escaped there. Both databases then store any string."""

from sqlalchemy import Dialect, Text, TypeDecorator

ESCAPE = "\ufdd0"  # a noncharacter, which Unicode reserves for a program's internal use


class EscapedText(TypeDecorator[str]):
    """A text column that stores NUL as ESCAPE + "0", and ESCAPE as ESCAPE + "1"."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace(ESCAPE, f"{ESCAPE}1").replace("\0", f"{ESCAPE}0")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace(f"{ESCAPE}0", "\0").replace(f"{ESCAPE}1", ESCAPE)
