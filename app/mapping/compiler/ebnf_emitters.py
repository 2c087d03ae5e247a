"""Emits Python for the nodes of plain EBNF: text, choices, ranges and repeats. See rules.Emitter."""

from collections.abc import Callable, Sequence
from typing import Any

from ...grammar.model import (
    Choice,
    Concatenation,
    Constant,
    CountedRepeat,
    For,
    Node,
    ProbabilisticRepeat,
    Range,
    get_children,
)
from ...grammar.values import get_range_value
from ..derivation import GrammarSite
from ..format_template import FormatTemplate
from ..semantics import (
    compute_band_ends,
    compute_range_modulus,
    find_band,
    find_terminating_remainder,
    has_growing_count,
    resolve_constant_range,
)
from ..state import MappingState
from .rules import Emitter, RuleCompiler, Scope, format_arguments

MAX_PART_COUNT = 200  # in one function, since Python needs much memory to compile a long one
MAX_INLINE_OPTION_COUNT = 16  # in a larger choice, each option is compiled when it is first selected


def _emit_constant(compiler: RuleCompiler, node: Constant, scope: Scope) -> str:
    return compiler.code.bind_constant(node.value)


def _emit_concatenation(compiler: RuleCompiler, node: Concatenation, scope: Scope) -> str:
    code, texts = compiler.code, []
    parts = compiler.rule_functions.templates.merge_parts(node, compiler.rule, scope)
    if len(parts) > MAX_PART_COUNT:
        for start in range(0, len(node.parts), MAX_PART_COUNT):
            chunk = Concatenation(node.parts[start : start + MAX_PART_COUNT])
            texts.append(compiler.emit_separate_call(chunk, scope))
    else:
        texts = [_emit_part(compiler, part, scope) for part in parts]
    return code.emit_assignment(f"state.join_texts([{', '.join(texts)}])")


def _emit_part(compiler: RuleCompiler, part: FormatTemplate | Node, scope: Scope) -> str:
    """Emit the text of one `part` of a concatenation."""
    code = compiler.code
    if not isinstance(part, FormatTemplate):
        return compiler.emit_text_conversion(compiler.emit_node(part, scope))
    if not part.events:
        return code.bind_constant(part.format_text([]))
    template = code.bind_constant(part)
    return code.emit_assignment(f"{template}.format_text(state.read_template_codons({template}))")


def _emit_choice(compiler: RuleCompiler, node: Choice, scope: Scope) -> str:
    code, bind = compiler.code, compiler.code.bind_constant
    site, band_ends = compiler.sites.create_choice_site(node), compute_band_ends(node.weights)
    arguments = f"{bind(site)}, {bind(band_ends[-1])}"
    if (terminating := find_terminating_remainder(compiler.grammar, compiler.rule, node, scope)) is None:
        remainder = code.emit_assignment(f"state.choose({arguments})")
    else:
        remainder = code.emit_assignment(f"state.choose_growing_option({arguments}, {bind(terminating)})")
    constants = [option.value for option in node.options if type(option) is Constant]
    if len(constants) < len(node.options) <= MAX_INLINE_OPTION_COUNT:
        result = code.create_variable()
        _emit_binary_search(compiler, node.options, band_ends, remainder, result, scope)
        return result
    index = remainder
    if site.band_ends:
        index = code.emit_assignment(f"{bind(find_band)}({bind(band_ends)}, {remainder})")
    if len(constants) == len(node.options):
        return code.emit_assignment(f"{bind(constants)}[{index}]")
    thunks = [_compile_option_lazily(compiler, option, scope) for option in node.options]
    return code.emit_assignment(f"{bind(thunks)}[{index}]()({format_arguments(scope)})")


def _compile_option_lazily(
    compiler: RuleCompiler, option: Node, scope: Scope
) -> Callable[[], Callable[..., Any]]:
    if isinstance(option, Constant):
        return lambda: lambda *_: option.value
    return compiler.compile_separately(option, scope)


def _emit_binary_search(
    compiler: RuleCompiler,
    options: Sequence[Node],
    band_ends: Sequence[int],
    remainder: str,
    result: str,
    scope: Scope,
) -> None:
    """Emit nested conditions that assign to `result` the one of `options` whose band holds `remainder`."""
    code, middle = compiler.code, len(options) // 2
    if not middle:
        code.emit_line(f"{result} = {compiler.emit_node(options[0], scope)}")
        return
    with code.emit_block(f"if {remainder} < {code.bind_constant(band_ends[middle - 1])}"):
        _emit_binary_search(compiler, options[:middle], band_ends[:middle], remainder, result, scope)
    with code.emit_block("else"):
        _emit_binary_search(compiler, options[middle:], band_ends[middle:], remainder, result, scope)


def _emit_range(compiler: RuleCompiler, node: Range, scope: Scope, is_growing: bool = False) -> str:
    code, bind = compiler.code, compiler.code.bind_constant
    site = bind(compiler.sites.create_choice_site(node))
    if not is_growing and (steps := resolve_constant_range(node)) and steps.value_count > 1:
        low, step, modulus = map(bind, steps)
        return code.emit_assignment(
            f"{bind(get_range_value)}({low}, {step}, state.choose({site}, {modulus}))"
        )
    low, high, step = (compiler.emit_node(child, scope) for child in get_children(node))
    call = f"{bind(_choose_range_value)}(state, {site}, {low}, {high}, {step}, {is_growing})"
    return code.emit_assignment(
        call, compiler.create_operand_error_factory(node.offset, "A range"), [low, high]
    )


def _choose_range_value(
    state: MappingState, site: GrammarSite, low: float, high: float, step: float, is_growing: bool
) -> float:
    """Evaluate a range whose bounds are known only at run time."""
    if (modulus := compute_range_modulus(low, high, step)) == 1:
        return get_range_value(low, step, 0)
    remainder = state.choose_growth(site, modulus, 0) if is_growing else state.choose(site, modulus)
    return get_range_value(low, step, remainder)


def emit_iteration(
    compiler: RuleCompiler, node: CountedRepeat | ProbabilisticRepeat | For, scope: Scope
) -> str:
    """Emit the body of `node` as a subtree of its own, and return the name that holds its value."""
    code = compiler.code
    code.emit_line(f"log.append({code.bind_constant(compiler.sites.create_iteration_site(node))})")
    code.emit_line("if len(log) > state.max_log_length: state.consume_steps(0)")
    value = compiler.emit_node(node.body, scope)
    code.emit_line(f"log.append({value})")
    return value


def _emit_counted_repeat(compiler: RuleCompiler, node: CountedRepeat, scope: Scope) -> str:
    code = compiler.code
    if has_growing_count(compiler.grammar, node):
        assert isinstance(node.count, Range)
        count = code.create_variable()
        with code.emit_block("if state.count_growth()"):
            code.emit_line(f"{count} = {_emit_range(compiler, node.count, scope, is_growing=True)}")
        with code.emit_block("else"):
            code.emit_line(f"{count} = {compiler.emit_node(node.count.low, scope)}")
    else:
        count = compiler.emit_node(node.count, scope)
    error_factory = compiler.create_operand_error_factory(node.offset, "A count")
    iterations = code.emit_assignment(f"range(int({count}))", error_factory, [count])
    texts = code.emit_assignment("[]")
    return _emit_text_loop(compiler, f"for _ in {iterations}", texts, node, scope)


def _emit_probabilistic_repeat(compiler: RuleCompiler, node: ProbabilisticRepeat, scope: Scope) -> str:
    texts = compiler.code.emit_assignment("[]")
    site, min_count, percent = map(
        compiler.code.bind_constant, (compiler.sites.create_choice_site(node), node.min_count, node.percent)
    )
    header = f"while len({texts}) < {min_count} or state.choose_iteration({site}, {percent})"
    return _emit_text_loop(compiler, header, texts, node, scope)


def _emit_text_loop(
    compiler: RuleCompiler, header: str, texts: str, node: CountedRepeat | ProbabilisticRepeat, scope: Scope
) -> str:
    """Emit the loop `header`, which appends each iteration of `node` to the list `texts`, and join that."""
    with compiler.code.emit_block(header):
        text = compiler.emit_text_conversion(emit_iteration(compiler, node, scope))
        compiler.code.emit_line(f"{texts}.append({text})")
    return compiler.code.emit_assignment(f"state.join_texts({texts})")


EMITTERS: dict[type, Emitter] = {
    Constant: _emit_constant,
    Concatenation: _emit_concatenation,
    Choice: _emit_choice,
    Range: _emit_range,
    CountedRepeat: _emit_counted_repeat,
    ProbabilisticRepeat: _emit_probabilistic_repeat,
}
