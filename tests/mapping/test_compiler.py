"""The rule compiler: what its generated source may contain, and grammars that strain its limits."""

import pytest
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.compiler import code_builder
from svgarden.mapping.mapper import Mapper


def map_text(grammar, codons=(0,)):
    return Mapper(read_grammar(grammar, "test.ebnf")).map(codons).text


def test_generated_source_contains_no_name_or_literal_of_the_grammar(monkeypatch):
    sources = []

    def record_source(source, *arguments):
        sources.append(source)
        return compile(source, *arguments)

    monkeypatch.setattr(code_builder, "compile", record_source, raising=False)
    grammar = """@param zebra_a : int = 7771;
    zebra : @let([zebra_b, zebra_c] = [7772, 'zebra")']) @zebra_d(zebra_b) zebra_e{1,2}
            ('zebra' | zebra_c)+77;
    zebra_d(zebra_f) : @for(zebra_g in 2) @if(zebra_a > zebra_g) `zebra{zebra_f + (0..7773)}`;
    zebra_e = 'zebra'^7774 | zebra_a^7775;"""
    assert map_text(grammar, [99]).startswith("zebra7871")
    assert sources and not any("zebra" in source or "77" in source for source in sources)


def test_nesting_deeper_than_python_allows_preserves_local_names():
    loops = "".join(f"@for(n{depth} in [{depth}]) " for depth in range(40))
    assert map_text(f"s : {loops} `{{n0}} {{n20}} {{n39}}`;") == "0 20 39"
    chain = "".join(f"x + {number} if x == {number} else " for number in range(120))
    assert map_text(f"s : t; t = @let(x = 0..119) {chain} 0;", [119]) == "238"


@pytest.mark.parametrize("option_count", [3, 16, 17, 300])
def test_each_band_of_a_weighted_choice_selects_its_option(option_count):
    options = " | ".join(f"`{{x}}{n}`^{n % 3}" if n % 2 else f"'a{n}'^{n % 3}" for n in range(option_count))
    mapper = Mapper(read_grammar(f"s : @let(x = 'a') ({options});", "test.ebnf"))
    expected = [f"a{n}" for n in range(option_count) for _ in range(n % 3)]
    assert [mapper.map([codon]).text for codon in range(len(expected))] == expected


def test_long_concatenation_preserves_order():
    assert map_text("s : @let(x = 'a') (" + "".join(f"x '{n}' " for n in range(450)) + ");") == "".join(
        f"a{n}" for n in range(450)
    )
