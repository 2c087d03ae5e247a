"""Times mapping against alogos and both Tracery libraries, and the loading of long grammars.

Usage: mapping.py [BNF or TRACERY file]...
"""

import inspect
import random
import statistics
import sys
import time
from pathlib import Path

import peers
from svgarden.grammar import builtins
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.mapper import Mapper

QUADRILATERALS_BNF = "\n".join(
    [
        "<picture> ::= '<svg viewBox=\"0 0 99 99\">'" + "<quad>" * 50 + "'</svg>'",
        "<quad> ::= '<path d=\"M'<corner>'L'<corner>'L'<corner>'L'<corner>'Z\" fill=\"'<paint>'\"/>'",
        "<corner> ::= <digit><digit>' '<digit><digit>",
        "<paint> ::= 'hsl('<digit><digit>'0 '<digit><digit>'% '<digit><digit>'% / .'<digit><digit>')'",
        "<digit> ::= " + " | ".join(f"'{digit}'" for digit in range(10)),
    ]
)


def measure_rate(function):
    """Return the calls of `function(call_index)` per CPU second, as the best of three 0.5 s runs."""
    rates = []
    for _ in range(3):
        call_count, start_time = 0, time.process_time()
        while (elapsed := time.process_time() - start_time) < 0.5:
            function(call_count)
            call_count += 1
        rates.append(call_count / elapsed)
    return max(rates)


PEER_PRELUDE = f"import json, sys, time\n{inspect.getsource(measure_rate)}\nrequest = json.load(sys.stdin)\n"
ALOGOS_SCRIPT = """
import alogos
grammar = alogos.Grammar(bnf_text=request["text"], start_terminal_symbol="'", end_terminal_symbol="'")
def map_codons(n):
    codons = request["chromosomes"][n % 20]
    return alogos.systems.ge.mapping.forward(grammar, codons, return_derivation_tree=True)
print(json.dumps([measure_rate(map_codons), map_codons(0)[0]]))
"""
PYPI_TRACERY_SCRIPT = """
import tracery, tracery.modifiers
grammar = tracery.Grammar(request)
grammar.add_modifiers(tracery.modifiers.base_english)
def generate_text(_):
    grammar.flatten("#origin#")
    grammar.clear_state()
try:
    print(measure_rate(generate_text))
except Exception:
    print("null")
"""
NPM_TRACERY_SCRIPT = r"""
const [tracery, json5] = process.argv.slice(1).map(require);
let text = JSON.parse(require("fs").readFileSync(0, "utf8"));
text = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
const rules = json5.parse(text.replace(/"(?:\\.|[^"\\])*"/g, string => string.replaceAll("\n", "\\n")));
for (const name in rules) rules[name] = [rules[name]].flat().map(String);
const grammar = tracery.createGrammar(rules), start = process.cpuUsage();
grammar.addModifiers(tracery.baseEngModifiers);
let callCount = 0, elapsed = 0;
while ((elapsed = process.cpuUsage(start).user / 1e6) < 1.5) {
  for (let index = 0; index < 20; index++, callCount++) {
    grammar.flatten("#origin#");
    grammar.clearState();
  }
}
console.log(JSON.stringify([callCount / elapsed, rules]));
"""


def benchmark_bnf(name, grammar):
    """Print the mapping throughput of the BNF `grammar` against that of alogos."""
    mapper = Mapper(grammar)
    chromosomes = [mapper.map_seed(str(seed)).codons for seed in range(20)]
    request = {"text": grammar.source.file.text, "chromosomes": chromosomes}
    alogos_rate, text = peers.run_peer(
        [peers.install_python_peers(), "-c", PEER_PRELUDE + ALOGOS_SCRIPT], request
    )
    if text != mapper.map(chromosomes[0]).text:
        sys.exit(
            f"{name}: alogos maps the same codons to a different text, so the timings are not comparable"
        )
    own_rate = measure_rate(lambda n: mapper.map(chromosomes[n % 20]))
    tree_rate = measure_rate(lambda n: mapper.map(chromosomes[n % 20]).tree)
    comparison = f"{own_rate / alogos_rate:.1f}x alogos ({alogos_rate:,.0f})"
    print(f"{name}: {own_rate:,.0f} a second, derivation recorded, {comparison}")
    print(f"{name}: {tree_rate:,.0f} a second with it also built into a tree, {tree_rate / alogos_rate:.1f}x")


def benchmark_tracery(name, grammar):
    """Print the mapping throughput of the Tracery `grammar` against those of the PyPI and npm libraries."""
    mapper = Mapper(grammar)
    packages = [peers.install_npm_package(package) for package in ("tracery-grammar@2.8.4", "json5@2.2.3")]
    npm_rate, rules = peers.run_peer(["node", "-e", NPM_TRACERY_SCRIPT, *packages], grammar.source.file.text)
    pypi_rate = peers.run_peer(
        [peers.install_python_peers(), "-c", PEER_PRELUDE + PYPI_TRACERY_SCRIPT], rules
    )
    own_rate = measure_rate(lambda n: mapper.map_seed(str(n)))
    pypi_comparison = f"{own_rate / pypi_rate:.1f}x PyPI's tracery" if pypi_rate else "PyPI's tracery fails"
    npm_comparison = f"{own_rate / npm_rate:.1f}x npm's ({npm_rate:,.0f})"
    print(f"{name}: {own_rate:,.0f} a second, {pypi_comparison}, {npm_comparison}")


def generate_long_grammars(line_count):
    """Yield the extension and the text of a grammar of `line_count` rules in each notation.

    Each rule has four options, two of which call later rules.
    """
    rng = random.Random(0)
    rows = [(line, *(min(line_count, line + rng.randint(1, 40)) for _ in "ab")) for line in range(line_count)]
    yield (
        "ebnf",
        "".join(f"r{n} : '<g>' r{a} '</g>'^40 | r{b}?30 ' ' 0..99 | 'x' | 'y';\n" for n, a, b in rows)
        + f"r{line_count} : 'z';",
    )
    yield (
        "bnf",
        "".join(f"<r{n}> ::= '<g>'<r{a}>'</g>' | <r{b}> and | x | y\n" for n, a, b in rows)
        + f"<r{line_count}> ::= z",
    )
    yield (
        "json",
        "".join(f'r{n}: ["<g>#r{a}#</g>", "#r{b}.s# and", "x", "y"],\n' for n, a, b in rows)
        + f'r{line_count}: "z"',
    )


def main():
    grammars = {path.name: read_grammar(path.read_bytes(), path.name) for path in map(Path, sys.argv[1:])}
    default_grammars = {
        "50 quadrilaterals": read_grammar(QUADRILATERALS_BNF),
        "radial-gradients": builtins.load_builtin("radial-gradients"),
    }
    for name, grammar in (grammars or default_grammars).items():
        (benchmark_bnf if grammar.source.notation == "bnf" else benchmark_tracery)(name, grammar)
    for line_count in 3_000, 30_000:
        for extension, text in generate_long_grammars(line_count):
            durations = []
            for _ in range(3):
                start_time = time.process_time()
                Mapper(read_grammar(text, f"long.{extension}")).map_seed("1")
                durations.append(time.process_time() - start_time)
            print(f"Loading {line_count:,} lines of .{extension}: {statistics.median(durations):.2f} s")


if __name__ == "__main__":
    main()
