"""All evaluators that accept a grammar give the same text and read the same codons."""

from collections import Counter
from itertools import islice
from unittest.mock import patch

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from svgarden.fitting.shapes.analysis import symbolic_executor
from svgarden.fitting.shapes.analysis.context import AnalysisContext
from svgarden.fitting.shapes.analysis.errors import UnsupportedGrammarError
from svgarden.fitting.shapes.analysis.symbolic_values import match_codon_plan
from svgarden.grammar.loader import read_grammar
from svgarden.mapping import table_mapper
from svgarden.mapping.codons import wrap_codons
from svgarden.mapping.compiler import ebnf_emitters, template_builder
from svgarden.mapping.compiler.compiled_grammar import CompiledGrammar
from svgarden.mapping.compiler.template_builder import FormatTemplateBuilder
from svgarden.mapping.semantics import GROWTH_BUDGET, resolve_constant_range

EXAMPLE_COUNT = 300
MIN_ACCEPTED_FRACTION = 0.15
MAX_CODON_COUNT = 2_000  # far more than any generated grammar without recursion reads


def format_choice(options):
    """Format `options`, each a text and a weight, as a choice. The first option has a non-zero weight."""
    (first, first_weight), *rest = options
    weighted = [(first, first_weight or 1), *rest]
    return f"({' | '.join(f'{text}^{weight}' for text, weight in weighted)})"


def format_range(low, step, step_count):
    return f"({low}..{round(low + step * step_count, 6)} by {step})"


def format_sequence(parts):
    return f"({' '.join(parts)})"


def generate_choices(options):
    return st.lists(st.tuples(options, st.integers(0, 3)), min_size=2, max_size=3).map(format_choice)


literals = st.sampled_from(["'a'", "'b%'", "''", "'red'", "'blue'", "7", "1.50"])
ranges = st.builds(
    format_range, st.sampled_from([0, -3, 0.3]), st.sampled_from([1, 2, 0.1, 0.3]), st.integers(0, 9)
)
constant_choices = generate_choices(literals) | generate_choices(st.sampled_from(["1", "2.5", "30"]))
expressions = st.sampled_from(
    [
        "`{chance(0.07)}`",  # 0.07 * 100 is just over 7
        "`{chance(0.025)}`",
        "(@if(chance(0.03)) 'yes' @else 'no')",
        "`{pick(['x', 'y', 'z'])}{pick([4])}{pick([1, 2])}`",
        "`{2 * (0..4) + 1}`",
        "(@let(n = 1..3) `{n}-{n * n}`)",
        "(@for(i in 3) `{i..(i * 2 - 1)}`)",  # reversed, then one value, then two
        "(@push('k', 'p', 'q'))",
        "(@push('k', 'r'))",
        "(@pop('k'))",
        "(@recall('k') @pushed('k'))",
        "(@push('k', 'p', 'q') @push('k', 'r') @recall('k') @pop('k') @recall('k'))",
    ]
)


def generate_bodies(family, callees):
    """Return a strategy for rule bodies that use the constructs of `family`, and call only `callees`."""
    leaves = st.one_of(literals, ranges, constant_choices, *map(st.just, callees))
    if family == "language":
        leaves |= expressions
    suffixes = {
        "fixed shape": ["{2}", "{0}"],
        "language": ["{2}", "{0,2}", "?4"],
        "open": ["*6", "+3", "{0,2}"],
    }

    def extend(inner):
        strategies = [st.lists(inner, min_size=2, max_size=3).map(format_sequence)]
        if family != "fixed shape":
            strategies.append(generate_choices(inner))
        if family in suffixes:
            strategies.append(st.builds("(({}){})".format, inner, st.sampled_from(suffixes[family])))
        return st.one_of(strategies)

    required = expressions if family == "language" else constant_choices | ranges
    return st.tuples(st.recursive(leaves, extend, max_leaves=4), required).map(format_sequence)


def generate_grammars(family):
    """Return a strategy for grammar texts. Each family is aimed at the evaluators that accept the least."""
    recursion = ["(s^1 | 'end'^2)", "('(' s ')' | '.' | t)"] if family == "recursive" else ["''"]
    return st.builds(
        "s : {} {}; t : {};".format,
        generate_bodies(family, ["t"]),
        st.sampled_from(recursion),
        generate_bodies(family, []),
    )


grammars = st.one_of(map(generate_grammars, ["fixed shape", "context-free", "recursive", "language", "open"]))
chromosomes = st.lists(st.integers(0, 2**32 - 1) | st.integers(0, 12), min_size=1, max_size=12)
# These reach both sides of every band's and threshold's boundary, which random codons seldom do.
CONSTANT_CHROMOSOMES = [[codon] for codon in range(10)]


# Each evaluator takes a grammar and chromosomes. For each chromosome it yields the text and the codons that
# it read, or None if it does not accept that one. It yields nothing for a grammar that it does not accept.


def map_with_rules_and_templates(grammar, chromosomes):
    compiled = CompiledGrammar(grammar)
    for codons in chromosomes:
        derivation = compiled.map(codons, {}, GROWTH_BUDGET)
        yield derivation.text, derivation.codons


def map_with_template(grammar, chromosomes):
    start = grammar.rules[grammar.start]
    if template := FormatTemplateBuilder(grammar).build_template(start.body, start):
        for codons in chromosomes:
            read_codons = list(islice(wrap_codons(codons), len(template.moduli)))
            yield template.format_text(read_codons), read_codons


def map_with_table(grammar, chromosomes):
    if table_mapper.is_context_free(grammar):
        mapper = table_mapper.TableMapper(CompiledGrammar(grammar))
        for codons in chromosomes:
            result = mapper.expand_codons(wrap_codons(codons), GROWTH_BUDGET)
            yield result and ("".join(result[0]), result[1])


def map_symbolically(grammar, chromosomes):
    context, start = AnalysisContext(grammar, {}), grammar.rules[grammar.start]
    try:
        paths = list(symbolic_executor.execute_all_paths(context, start.name, start.body, {}))
    except UnsupportedGrammarError:
        return
    for codons in chromosomes:
        unrolled = list(islice(wrap_codons(codons), MAX_CODON_COUNT))
        matches = [(text, match) for text, plan in paths if (match := match_codon_plan(plan, unrolled, 0))]
        assert len(matches) == 1, f"codons {codons} match {len(matches)} of {len(paths)} execution paths"
        [(text, (assignment, codon_count))] = matches
        yield context.symbols.substitute(text, assignment), unrolled[:codon_count]


EVALUATORS = [map_with_rules_and_templates, map_with_template, map_with_table, map_symbolically]


def compare_evaluators(phases=tuple(Phase)):
    """Check EVALUATORS against the rules compiled without templates. Return the fraction each accepts."""
    counts = Counter()

    @settings(max_examples=EXAMPLE_COUNT, phases=phases, report_multiple_bugs=False)
    @given(grammars, chromosomes)
    def check_grammar(text, codons):
        grammar, inputs = read_grammar(text, "test.ebnf"), [codons, *CONSTANT_CHROMOSOMES]
        with patch.object(FormatTemplateBuilder, "build_template", lambda *_: None):
            expected_results = list(map_with_rules_and_templates(grammar, inputs))
        counts["total"] += len(inputs)
        for evaluator in EVALUATORS:
            for actual, expected in zip(evaluator(grammar, inputs), expected_results, strict=False):
                if actual is not None:
                    assert actual == expected, f"{evaluator.__name__} differs from the compiled rules"
                    counts[evaluator.__name__] += 1

    check_grammar()
    return {evaluator.__name__: counts[evaluator.__name__] / counts["total"] for evaluator in EVALUATORS}


def test_evaluators_agree_and_each_accepts_a_fair_share_of_grammars():
    accepted_fractions = compare_evaluators()
    assert min(accepted_fractions.values()) >= MIN_ACCEPTED_FRACTION, accepted_fractions


def resolve_range_without_last_value(node):
    steps = resolve_constant_range(node)
    return steps and steps._replace(value_count=max(steps.value_count - 1, 1))


@pytest.mark.parametrize(
    ("module", "name", "replacement"),
    [
        (ebnf_emitters, "find_band", lambda band_ends, remainder: remainder % len(band_ends)),
        (template_builder, "list_bands", lambda weights: [range(weight) for weight in reversed(weights)]),
        (table_mapper, "resolve_constant_range", resolve_range_without_last_value),
        (symbolic_executor, "compute_chance_threshold", lambda probability: int(probability * 100) + 1),
    ],
    ids=["rule compiler", "format templates", "table mapper", "symbolic executor"],
)
def test_comparison_detects_a_broken_evaluator(monkeypatch, module, name, replacement):
    monkeypatch.setattr(module, name, replacement)
    with pytest.raises(AssertionError, match="differs from the compiled rules"):
        compare_evaluators([Phase.generate])
