"""The syntax tree that every notation is parsed into. A node evaluates to text, a number or a list.

`offset` is a character offset into the file of the node's rule.
"""

from dataclasses import dataclass, field
from typing import Literal

from .parameters import Parameter
from .source import GrammarSource, SourceFile

TRAITS = ("palette", "layout", "motif", "texture")

# One name binds the whole value. Several names unpack a list.
type Pattern = tuple[str, ...]


@dataclass(slots=True)
class Constant:
    """A text or number literal."""

    value: str | float


@dataclass(slots=True)
class Concatenation:
    """The text of each of `parts`, with no separator."""

    parts: tuple[Node, ...]


@dataclass(slots=True)
class Choice:
    """One of `options`. Each covers as many values of `codon mod sum(weights)` as its weight: its band."""

    options: tuple[Node, ...]
    weights: tuple[int, ...]


@dataclass(slots=True)
class Range:
    """A number from `low` to `high` inclusive, in increments of `step`, selected by one codon."""

    low: Node
    high: Node
    step: Node
    offset: int


@dataclass(slots=True)
class CountedRepeat:
    """The text of `body`, expanded `count` times."""

    body: Node
    count: Node
    offset: int


@dataclass(slots=True)
class ProbabilisticRepeat:
    """The text of `body`, expanded `min_count` times, then again while `codon mod 100 < percent`."""

    body: Node
    percent: int
    min_count: int


@dataclass(slots=True)
class Name:
    """A reference to a local variable, a parameter, a rule or a built-in constant."""

    name: str
    offset: int


@dataclass(slots=True)
class Call:
    """A call of a rule, a built-in function or an operator."""

    name: str
    arguments: tuple[Node, ...]
    offset: int


@dataclass(slots=True)
class Let:
    """`body`, evaluated with `bindings` in scope. Each binding can use the earlier ones."""

    bindings: tuple[tuple[Pattern, Node], ...]
    body: Node
    offset: int


@dataclass(slots=True)
class For:
    """`body`, evaluated for each of `items`. `gather` collects the results as text, a list or a flat list."""

    pattern: Pattern
    items: Node
    body: Node
    gather: Literal["text", "list", "flat"]
    offset: int


@dataclass(slots=True)
class If:
    """`then` if `condition` is true, or else `otherwise`. Only that branch is evaluated."""

    condition: Node
    then: Node
    otherwise: Node
    offset: int


@dataclass(slots=True)
class List:
    """A list of the values of `items`."""

    items: tuple[Node, ...]


type Node = (
    Constant
    | Concatenation
    | Choice
    | Range
    | CountedRepeat
    | ProbabilisticRepeat
    | Name
    | Call
    | Let
    | For
    | If
    | List
)

EMPTY_TEXT = Constant("")


def concatenate_nodes(parts: list[Node]) -> Node:
    """Return a node for the sequence `parts`. A single part is returned as is, so a number stays a number."""
    return EMPTY_TEXT if not parts else parts[0] if len(parts) == 1 else Concatenation(tuple(parts))


def build_uniform_choice(options: list[Node]) -> Node:
    """Return a node that chooses among `options` with equal weights. A single option reads no codon."""
    return Choice(tuple(options), (1,) * len(options)) if len(options) > 1 else concatenate_nodes(options)


def get_children(node: Node) -> tuple[Node, ...]:
    """Return the direct subexpressions of `node`."""
    match node:
        case Constant() | Name():
            return ()
        case Concatenation(nodes) | Choice(nodes) | Call(_, nodes) | List(nodes):
            return nodes
        case Range(first, second, third) | If(first, second, third):
            return first, second, third
        case CountedRepeat(first, second) | For(_, first, second):
            return first, second
        case ProbabilisticRepeat(body):
            return (body,)
        case Let(bindings, body):
            return *(value for _, value in bindings), body


@dataclass(slots=True)
class Rule:
    """A named production or function, defined at `offset` in `file`."""

    name: str
    body: Node
    file: SourceFile
    offset: int
    arguments: tuple[str, ...] = ()
    is_memoised: bool = False  # evaluated on first use in a derivation, then reused
    trait: str | None = None


@dataclass
class ParsedGrammar:
    """The output of a notation's reader, before validation."""

    rules: dict[str, Rule]
    start: str
    parameters: dict[str, Parameter] = field(default_factory=dict)
    imports: tuple[SourceFile, ...] = ()
    warnings: list[str] = field(default_factory=list)
    library: dict[str, SourceFile] = field(default_factory=dict)  # importable files, for error hints


@dataclass(frozen=True, eq=False)
class Grammar:
    """A validated grammar."""

    source: GrammarSource
    rules: dict[str, Rule]
    start: str
    parameters: dict[str, Parameter]
    warnings: tuple[str, ...]
    costs: dict[str, float]  # the minimum number of rule calls in which each reachable rule terminates
    unbounded_rules: frozenset[str]  # those that reach recursion or a ProbabilisticRepeat

    @property
    def name(self) -> str:
        """The name of the source file, without its extension."""
        return self.source.file.name.rpartition(".")[0] or self.source.file.name
