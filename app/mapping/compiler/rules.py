"""Compiles one rule to a Python function, by dispatching each node to the emitter for its type."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from ...grammar import functions
from ...grammar.model import (
    Call,
    Choice,
    Constant,
    Grammar,
    Name,
    Node,
    ProbabilisticRepeat,
    Range,
    Rule,
    get_children,
)
from ...grammar.source import GrammarError
from ...grammar.validation import find_called_rule
from ...grammar.values import describe_type, format_value
from .code_builder import CodeBuilder, ErrorFactory
from .template_builder import FormatTemplateBuilder

MAX_CALL_DEPTH = 1_000  # only recursion that no choice controls gets past DEPTH_BUDGET
MAX_INDENT_LEVEL = 15  # Python allows only 20 nested loops in one function

# The Python variable of each local name of the grammar.
type Scope = dict[str, str]
# Emits the lines that evaluate a node, and returns the Python name that holds its value.
type Emitter = Callable[[RuleCompiler, Any, Scope], str]


class RuleFunctions:
    """The functions of the rules of `grammar`, compiled on demand with `emitters`, by node type."""

    def __init__(self, grammar: Grammar, emitters: Mapping[type, Emitter]):
        self.grammar, self.emitters = grammar, emitters
        self.templates = FormatTemplateBuilder(grammar)
        self._functions: dict[str, Callable[..., Any]] = {}
        self._is_pure_by_rule: dict[str, bool] = {}

    def get_function(self, rule: Rule) -> Callable[..., Any]:
        """Return the function of `rule`. It takes the MappingState, the call's site and the arguments."""
        if rule.name not in self._functions:
            self._functions[rule.name] = RuleCompiler(self, rule).compile_rule()
        return self._functions[rule.name]

    def is_pure(self, node: Node) -> bool:
        """Return whether `node` makes no choice and writes no markup, and so needs no node in the tree."""
        if isinstance(node, Choice | Range | ProbabilisticRepeat) or (
            isinstance(node, Constant) and "<" in format_value(node.value)
        ):
            return False
        if isinstance(node, Call) and not find_called_rule(node, self.grammar.rules):
            if (function := functions.find_function(node.name)) and function.takes_state:
                return False
        elif (
            isinstance(node, Name | Call)
            and (rule := self.grammar.rules.get(node.name))
            and not rule.is_memoised
        ):
            if rule.name not in self._is_pure_by_rule:
                is_bounded = rule.name in self.grammar.costs and rule.name not in self.grammar.unbounded_rules
                self._is_pure_by_rule[rule.name] = is_bounded and self.is_pure(rule.body)
            if not self._is_pure_by_rule[rule.name]:
                return False
        return all(map(self.is_pure, get_children(node)))


class RuleCompiler:
    """Builds one function, for `rule` or for a node of it. In that function, `state` is the MappingState."""

    def __init__(self, rule_functions: RuleFunctions, rule: Rule):
        self.rule_functions, self.grammar, self.rule = rule_functions, rule_functions.grammar, rule
        self.sites = rule_functions.templates.get_sites(rule)
        self.code = CodeBuilder()
        self.code.emit_line("log = state.log; values = state.values")

    def compile_rule(self) -> Callable[..., Any]:
        """Return the function of the whole rule."""
        code, rule = self.code, self.rule
        scope = {name: code.create_variable() for name in rule.arguments}
        if rule.arguments and self.rule_functions.is_pure(Name(rule.name, rule.offset)):
            code.emit_line("state.consume_steps(1)")
            value = self.emit_node(rule.body, scope)
        else:
            code.emit_line("log.append(site); state.depth += 1")
            with code.emit_block(f"if state.depth > {MAX_CALL_DEPTH} or len(log) > state.max_log_length"):
                code.emit_line(
                    f"state.consume_steps(0); raise {code.bind_constant(self._create_depth_error)}()"
                )
            value = self.emit_node(rule.body, scope)
            code.emit_line(f"log.append({value}); state.depth -= 1")
        code.emit_line(f"return {value}")
        return code.build_function(["state", "site", *scope.values()])

    def emit_node(self, node: Node, scope: Scope) -> str:
        """Emit the lines that evaluate `node` in `scope`, and return the name that holds its value."""
        if self.code.indent_level > MAX_INDENT_LEVEL:
            return self.emit_separate_call(node, scope)
        return self.rule_functions.emitters[type(node)](self, node, scope)

    def emit_separate_call(self, node: Node, scope: Scope) -> str:
        """As `emit_node`, but evaluate `node` in a function of its own."""
        function = self.code.bind_lazy(self.compile_separately(node, scope))
        return self.code.emit_assignment(f"{function}({format_arguments(scope)})")

    def compile_separately(self, node: Node, scope: Scope) -> Callable[[], Callable[..., Any]]:
        """Return a cached thunk that compiles `node` to a function of `format_arguments(scope)`."""
        return cache(partial(self._compile_node, node, list(scope)))

    def emit_text_conversion(self, value: str) -> str:
        """Emit the conversion of the variable `value` to text, and return the name that holds the text."""
        expression = f"{value} if type({value}) is str else {self.code.bind_constant(format_value)}({value})"
        return self.code.emit_assignment(expression, self._create_format_error)

    def create_operand_error_factory(self, offset: int, operation: str) -> ErrorFactory:
        """Return a factory for the error that `operation`, at `offset`, was given invalid operands."""

        def create_error(error: Exception, *operands: Any) -> GrammarError:
            reason = f": {error}" if isinstance(error, ValueError) else ""
            type_names = " and ".join(map(describe_type, operands[:4]))
            return self.rule.file.create_error(offset, f"{operation} cannot work on {type_names}{reason}.")

        return create_error

    def _compile_node(self, node: Node, local_names: list[str]) -> Callable[..., Any]:
        compiler = RuleCompiler(self.rule_functions, self.rule)
        scope = {name: compiler.code.create_variable() for name in local_names}
        compiler.code.emit_line(f"return {compiler.emit_node(node, scope)}")
        return compiler.code.build_function(["state", *scope.values()])

    def _create_format_error(self, error: Exception) -> GrammarError:
        return self.rule.file.create_error(self.rule.offset, f"In '{self.rule.name}', {error}.")

    def _create_depth_error(self) -> GrammarError:
        problem = f"'{self.rule.name}' is called more than {MAX_CALL_DEPTH:,} levels deep."
        return self.rule.file.create_error(
            self.rule.offset, problem, "Check the condition that ends its recursion."
        )


def format_arguments(scope: Scope) -> str:
    """Return the argument list for a function that `compile_separately` built in `scope`."""
    return ", ".join(["state", *scope.values()])
