"""Emits Python for the expression language: names, calls, lists, conditions and loops. See rules.Emitter."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ...grammar import functions
from ...grammar.functions.lists import require_list
from ...grammar.model import Call, Constant, For, If, Let, List, Name, Node, Pattern, Rule
from ...grammar.validation import find_called_rule
from ..derivation import GrammarSite
from ..state import MappingState
from .ebnf_emitters import emit_iteration
from .rules import Emitter, RuleCompiler, Scope


def _emit_list(compiler: RuleCompiler, node: List, scope: Scope) -> str:
    if (value := _evaluate_literal(node)) is not None:  # no function mutates a list, so one can be shared
        return compiler.code.bind_constant(value)
    items = [compiler.emit_node(item, scope) for item in node.items]
    return compiler.code.emit_assignment(f"[{', '.join(items)}]")


def _evaluate_literal(node: Node) -> Any:
    """Return the value of `node` if it is a constant or a nested list of constants, and otherwise None."""
    if isinstance(node, List):
        return None if None in (items := [_evaluate_literal(item) for item in node.items]) else items
    return node.value if isinstance(node, Constant) else None


def _emit_if(compiler: RuleCompiler, node: If, scope: Scope) -> str:
    code = compiler.code
    result, condition = code.create_variable(), compiler.emit_node(node.condition, scope)
    problem, hint = "A condition cannot test a whole field.", "Multiply by the comparison, which is 1 or 0."
    with code.emit_block(
        f"if {condition}", lambda _: compiler.rule.file.create_error(node.offset, problem, hint)
    ):
        code.emit_line(f"{result} = {compiler.emit_node(node.then, scope)}")
    with code.emit_block("else"):
        code.emit_line(f"{result} = {compiler.emit_node(node.otherwise, scope)}")
    return result


def _emit_binding(compiler: RuleCompiler, pattern: Pattern, value: str, offset: int) -> Scope:
    """Bind `pattern` to the variable `value`, and return the new names. Errors are reported at `offset`."""
    if len(pattern) == 1:
        return {pattern[0]: value}
    code, problem = compiler.code, f"[{', '.join(pattern)}] needs a list of {len(pattern)} items."
    variables = [code.create_variable() for _ in pattern]
    unpacking = f"{', '.join(variables)} = {value} if type({value}) is list else ()"
    code.emit_line(unpacking, lambda _: compiler.rule.file.create_error(offset, problem))
    return dict(zip(pattern, variables, strict=True))


def _emit_let(compiler: RuleCompiler, node: Let, scope: Scope) -> str:
    for pattern, value in node.bindings:
        scope = scope | _emit_binding(compiler, pattern, compiler.emit_node(value, scope), node.offset)
    return compiler.emit_node(node.body, scope)


def _emit_for(compiler: RuleCompiler, node: For, scope: Scope) -> str:
    code, source = compiler.code, compiler.emit_node(node.items, scope)
    is_unlogged = node.gather != "text" and compiler.rule_functions.is_pure(node.body)
    call = f"{code.bind_constant(_get_loop_items)}(state, {source}, {is_unlogged})"
    items = code.emit_assignment(
        call, compiler.create_operand_error_factory(node.offset, "A repeat"), [source]
    )
    results, item = code.emit_assignment("[]"), code.create_variable()
    with code.emit_block(f"for {item} in {items}"):
        scope = scope | _emit_binding(compiler, node.pattern, item, node.offset)
        value = compiler.emit_node(node.body, scope) if is_unlogged else emit_iteration(compiler, node, scope)
        value = compiler.emit_text_conversion(value) if node.gather == "text" else value
        code.emit_line(f"{results}.{'extend' if node.gather == 'flat' else 'append'}({value})")
    return code.emit_assignment(f"state.join_texts({results})") if node.gather == "text" else results


def _get_loop_items(state: MappingState, source: Any, is_unlogged: bool) -> Iterable[Any]:
    """Return the items of `source`, a list or a count. An unlogged loop consumes its steps in advance."""
    items = map(float, range(int(source))) if isinstance(source, float) else require_list(source)
    if is_unlogged:
        state.consume_steps(max(0, int(source)) if isinstance(source, float) else len(source))
    return items


def _emit_name(compiler: RuleCompiler, node: Name, scope: Scope) -> str:
    code, name = compiler.code, node.name
    if name in scope:
        return scope[name]
    if name in compiler.grammar.parameters:
        return code.emit_assignment(f"values[{code.bind_constant(name)}]")
    if (rule := compiler.grammar.rules.get(name)) is None:
        return code.bind_constant(functions.CONSTANTS[name])
    if rule.arguments:  # the rule is passed to a built-in function
        get_function = partial(compiler.rule_functions.get_function, rule)
        factory = partial(_create_callback, get_function, compiler.sites.create_call_site(node, rule))
        return code.emit_assignment(f"{code.bind_constant(factory)}(state, {len(rule.arguments)})")
    if not rule.is_memoised:
        return code.emit_assignment(_format_rule_call(compiler, rule, node, []))
    value, key = code.create_variable(), code.bind_constant(name)
    call = _format_rule_call(compiler, rule, node, [])
    code.emit_line(f"if ({value} := values.get({key})) is None: {value} = values[{key}] = {call}")
    return value


def _format_rule_call(compiler: RuleCompiler, rule: Rule, node: Name | Call, arguments: list[str]) -> str:
    """Return the expression by which `node` calls `rule`. It must be part of the next line emitted."""
    compiler.code.record_call_location(compiler.rule.file, node.offset)
    function = compiler.code.bind_lazy(partial(compiler.rule_functions.get_function, rule))
    site = compiler.code.bind_constant(compiler.sites.create_call_site(node, rule))
    return f"{function}({', '.join(['state', site, *arguments])})"


def _emit_call(compiler: RuleCompiler, node: Call, scope: Scope) -> str:
    code, sites = compiler.code, compiler.sites
    operands = [compiler.emit_node(argument, scope) for argument in node.arguments]
    if rule := find_called_rule(node, compiler.grammar.rules):
        return code.emit_assignment(_format_rule_call(compiler, rule, node, operands))
    function = functions.find_function(node.name)
    assert function is not None  # validation rejects unknown names
    create_site = sites.create_coordinate_site if function.reads_vector else sites.create_choice_site
    arguments = (
        ["state", code.bind_constant(create_site(node)), *operands] if function.takes_state else operands
    )
    call = f"{code.bind_constant(function.call)}({', '.join(arguments)})"
    error_factory = compiler.create_operand_error_factory(node.offset, f"'{node.name}'")
    result = code.emit_assignment(call, error_factory, operands)
    if node.name.isidentifier():  # an operator returns no list or text
        code.emit_line(f"if type({result}) is not float: state.record_usage({result})")
    return result


def _create_callback(
    get_function: Callable[[], Callable[..., Any]], site: GrammarSite, state: MappingState, arity: int
) -> Callable[..., Any]:
    """Bind a rule's function to `state` and `site`, so that a built-in function can call it."""

    def call_rule(*arguments: Any) -> Any:
        if len(arguments) != arity:
            raise ValueError(f"its function must take {len(arguments)} arguments")
        return get_function()(state, site, *arguments)

    return call_rule


EMITTERS: dict[type, Emitter] = {
    List: _emit_list,
    If: _emit_if,
    Let: _emit_let,
    For: _emit_for,
    Name: _emit_name,
    Call: _emit_call,
}
