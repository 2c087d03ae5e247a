"""Builds the source of one Python function, and traces its runtime errors back to the grammar.

No text of a grammar is ever part of the source, which has only the compiler's own lines and numbered names.
Every constant, name and function of the grammar is bound to such a name as an object.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from traceback import walk_tb
from typing import Any

from ...grammar.source import GrammarError, SourceFile

# Takes the Python exception, then the values of the operands of the line that raised it.
type ErrorFactory = Callable[..., GrammarError]

_FILENAME = "<rule>"


class CodeBuilder:
    """Accumulates the lines and the global names of one function."""

    def __init__(self) -> None:
        self.indent_level = 1
        self._lines: list[str] = []
        self._name_counter = count()
        # Both by line number.
        self._error_factories: dict[int, tuple[ErrorFactory, Sequence[str]]] = {}
        self._call_locations: dict[int, tuple[SourceFile, int]] = {}
        self._globals: dict[str, Any] = {
            "error_factories": self._error_factories,
            "call_locations": self._call_locations,
        }

    def create_variable(self) -> str:
        """Return an unused local name."""
        return f"v{next(self._name_counter)}"

    def bind_constant(self, value: Any) -> str:
        """Return a new global name that is bound to `value`."""
        self._globals[name := f"k{next(self._name_counter)}"] = value
        return name

    def bind_lazy(self, create_function: Callable[[], Callable[..., Any]]) -> str:
        """Return a new global name for the result of `create_function`, which runs at the first call."""

        def call_first_time(*arguments: Any) -> Any:
            self._globals[name] = function = create_function()
            return function(*arguments)

        name = self.bind_constant(call_first_time)
        return name

    def emit_line(
        self, line: str, error_factory: ErrorFactory | None = None, operands: Sequence[str] = ()
    ) -> None:
        """Append `line`. If it raises, `error_factory` is given the values of the names in `operands`."""
        self._lines.append(" " * self.indent_level + line)
        if error_factory:
            self._error_factories[len(self._lines) + 1] = error_factory, operands

    def emit_assignment(
        self, expression: str, error_factory: ErrorFactory | None = None, operands: Sequence[str] = ()
    ) -> str:
        """As `emit_line`, but assign `expression` to a new variable and return its name."""
        self.emit_line(f"{(name := self.create_variable())} = {expression}", error_factory, operands)
        return name

    @contextmanager
    def emit_block(self, header: str, error_factory: ErrorFactory | None = None) -> Iterator[None]:
        """Append the compound statement `header`, and indent the lines that are emitted in the context."""
        self.emit_line(f"{header}:", error_factory)
        self.indent_level += 1
        yield
        self.indent_level -= 1

    def record_call_location(self, file: SourceFile, offset: int) -> None:
        """Record that the next line is the rule call at `offset` in `file`."""
        self._call_locations[len(self._lines) + 2] = file, offset

    def build_function(self, parameters: Sequence[str]) -> Callable[..., Any]:
        """Compile the lines as the body of a function of `parameters`."""
        source = "\n".join([f"def evaluate({', '.join(parameters)}):", *self._lines])
        exec(compile(source, _FILENAME, "exec"), self._globals)
        function: Callable[..., Any] = self._globals["evaluate"]
        return function


def translate_error(error: Exception, main_file: SourceFile) -> GrammarError | None:
    """Return the GrammarError for `error`, if the innermost generated line in its traceback has a factory.

    An error inside an import is reported at the last call in `main_file`, which its author can change.
    """
    frames = [entry for entry in walk_tb(error.__traceback__) if entry[0].f_code.co_filename == _FILENAME]
    if not frames:
        return None
    innermost, line_number = frames[-1]
    if line_number not in innermost.f_globals["error_factories"]:
        return None
    error_factory, operands = innermost.f_globals["error_factories"][line_number]
    variables = innermost.f_globals | innermost.f_locals
    translated: GrammarError = error_factory(error, *(variables[operand] for operand in operands))
    locations = (frame.f_globals["call_locations"].get(line) for frame, line in reversed(frames))
    offset = next((offset for file, offset in filter(None, locations) if file == main_file), None)
    if translated.file == main_file.name or offset is None:
        return translated
    problem = f"This leads to a fault in {translated.file}, line {translated.line}: {translated.problem}"
    return main_file.create_error(offset, problem, translated.suggestion)
