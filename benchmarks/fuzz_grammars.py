"""Fuzzes the three grammar readers and the parameter parser for crashes and superlinear CPU time.

python benchmarks/fuzz_grammars.py [--seed 0] [--mutations 40000] [--pumps 1500] [--size 8000]

Mutation fuzzing edits valid inputs at random; any exception but SvgardenError is a crash. Pumping repeats a
fragment until the input has `size` characters and then 4 times as many, and compares the CPU times.
Exits with status 1 on a finding. Needs a POSIX system, for its CPU timer.
"""

import argparse
import json
import math
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from svgarden.errors import SvgardenError
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.notations.ebnf_writer import format_ebnf
from svgarden.grammar.parameters import PARAMETER_TYPES, Parameter
from svgarden.grammar.start_rules import find_drawing_start

SCALE_FACTOR = 4
MAX_TIME_RATIO = 8  # linear time gives 4, quadratic time 16
MIN_SECONDS = 0.004  # a ratio of shorter times is noise
TIMEOUT_SECONDS = 5
MAX_SECONDS_PER_CHARACTER = 1e-4  # catches linear time with a huge constant

SAMPLES = {
    "g.ebnf": [
        "@import 'canvas'; @param n : int 1..9 = 3 'help'; @param c : colours = 'red,#00f';\n"
        "s : 'a' t{n} | (\"b\"^3 | t)*20 -1..1 by 0.5; // note\n@palette t : `x{1 + n}\\{`?10; /* note */",
        "s : @let(a = [1, 2], [x, y] = a) @for(i in 3) @if(i > x and not y) @f(i) @else hue;\n"
        "f(v) = [v * k for k in range(2) if k][0] ** 2; hue = 1 | 2; # note",
    ],
    "g.json": [
        '{"origin": ["#a.s.replace(x,$&y)# [k:#b#,z]#k#", "\\\\#f00 \\u00e9"], "a": "#[k:POP]b#", "b": 1}',
        "const g = f({ // note\n s: ['#t# #u#',], /* note */ t: `<svg>#s.a#`, t: [null, 2e3], });",
    ],
    "g.bnf": [
        '# note\n<s> ::= <g x="<n>"><t></g> | "a\\n" <s> # note\n<t> ::= #f00 # red\n | 1px #<n>0f solid\n'
        "<n> ::= GE_RANGE:10 | <GECodonValue[1,2.5]> | <GECodonValue{a,b}> | <GECodonValue-1+5>",
    ],
}
SAMPLES["pasted"] = [f"```\n{samples[0]}\n```" for samples in SAMPLES.values()] + SAMPLES["g.json"]
PARAMETER_SAMPLES = [
    *("12", "-1.5e3", "true", "#1d3557, teal; rgb(1 2 3 / 50%)", "oklch(0.5 0.1 20deg)", "M1 2l3 4 5-6z"),
    *("color(display-p3 1 0 0)", "lab(50 20 -30)", '["red", [1, {"a": null}]]', "hsl(10, 20%, 30%)"),
]
PARAMETERS = [Parameter("p", kind, "", options=("a", "b")) for kind in PARAMETER_TYPES]
TOKENS = [
    *"'\"`\\#|<>[](){}:;,.=^?*+-/@$&% \n\t019aeé٣\0\ud800",
    *("\\'", '\\"', "\\`", "/*", "*/", "//", "..", "::=", "<s>", "</", "#a#", "[k:", "$&", ".s", "a(", "```"),
    *("@let(", "@if(", "@for(", "@(", " by ", "GE_RANGE:", "99999", "1e308", "1e999", "NaN", "Infinity"),
    "9" * 400,
]


@dataclass(frozen=True)
class Pump:
    """An input for `target`: its even `segments` appear once, and its odd ones are repeated.

    In a repeated segment, § stands for the repetition's index and ¶ for the next index. Elsewhere, § stands
    for the number of repetitions.
    """

    target: str
    segments: tuple[str, ...]

    def build_text(self, size: int) -> str:
        count = max(1, size // len("".join(self.segments[1::2]).replace("§", "000").replace("¶", "000")))
        return "".join(
            "".join(segment.replace("§", str(i)).replace("¶", str(i + 1)) for i in range(count))
            if index % 2
            else segment.replace("§", str(count))
            for index, segment in enumerate(self.segments)
        )


# Inputs whose cost depends on their structure, which random fragments seldom reach.
STRUCTURED_PUMPS = [
    Pump("g.ebnf", ("t : s; s : ", "r§ ", ";", "r¶ : r§;", "r0 : 'z';")),
    Pump("g.ebnf", ("t : s; s : ", "r§ ", ";", "r§ : r¶;", "r§ : 'z';")),
    Pump("g.ebnf", ("s : r0;", "r§ : r¶ r¶ | s r§;", "r§ : 'z';")),
    Pump("g.ebnf", ("s : r0;", "r§ : r¶;", "r§ : s;")),
    Pump("g.ebnf", ("s : @let(", "v§ = 1, ", ") ", "(@let(w = v§) w)", ";")),
    Pump("g.ebnf", ("s : ", "ab§", ";", "ba§", " : 'x';")),
    Pump("g.ebnf", ("s : missing;", "missing§ : 'x';")),
    Pump("g.ebnf", ("s : 'x'?", "1", "..;")),
    Pump("g.ebnf", ("s : 'x';", "r§ : '<svg' r¶;\n", "r§ : 'x';")),
    Pump("g.json", ('{"origin": "', "#s§#", '",', '"s§": "#missing§# #s§.x#",\n', "}")),
    Pump("g.json", ('{"origin": "x",', '"s§": {},', "}")),
    Pump("g.json", ('{"origin": "', "#s§#", '",', '"s§": 1, "s§": 2,\n', "}")),
    Pump("g.json", ("{", '"s§": "#s¶#",', "}")),
    Pump("g.json", ('{"a": "x", "origin": "#a.replace(', "x", ",", "$&", ')#"}')),
    Pump("g.bnf", ("<s> ::= x", " | GE_RANGE:100000")),
    Pump("g.bnf", ("", "<r§> ::= <r¶> | GE_RANGE:9999\n", "<r§> ::= x")),
    Pump("g.bnf", ('<s> ::= x="', " # a")),
    Pump("g.bnf", ("<s> ::= ", "abcdefghijklmnop ")),
    Pump("pasted", ("", "\\'")),
    Pump("pasted", ("", '\\"')),
    Pump("pasted", ("", "/* ")),
    Pump("parameter", ("", "a( ")),
]


class CpuTimeoutError(BaseException):
    """Not an Exception, so that the code under test cannot catch it."""


def raise_timeout(*_: object) -> None:
    raise CpuTimeoutError


def parse_grammar(name: str, text: str) -> None:
    with suppress(SvgardenError):
        grammar = read_grammar(text, name)
        find_drawing_start(grammar)
        format_ebnf(grammar)


def parse_parameter(text: str) -> None:
    values: list[object] = [text, [text]]
    with suppress(ValueError, RecursionError):
        values.append(json.loads(text))
    for parameter in PARAMETERS:
        for value in values:
            with suppress(SvgardenError):
                parameter.parse_value(value)


TARGETS: dict[str, Callable[[str], None]] = {name: partial(parse_grammar, name) for name in SAMPLES}
TARGETS["parameter"] = parse_parameter


def measure_seconds(target: str, text: str) -> float:
    """The CPU time of `target` on `text`, or infinity after TIMEOUT_SECONDS."""
    start = time.thread_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, TIMEOUT_SECONDS)
    try:
        TARGETS[target](text)
    except CpuTimeoutError:
        return math.inf
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - start


def choose_sample(rng: random.Random) -> tuple[str, str]:
    target = rng.choice(list(TARGETS))
    return target, rng.choice(SAMPLES.get(target, PARAMETER_SAMPLES))


def choose_fragment(rng: random.Random, text: str) -> str:
    if text and rng.random() < 0.4:
        start = rng.randrange(len(text))
        return text[start : start + rng.randint(1, 20)]
    return "".join(rng.choices(TOKENS, k=rng.choice([1, 1, 2, 3])))


def mutate_text(rng: random.Random, text: str) -> str:
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randint(0, len(text))
        inserted = choose_fragment(rng, text) if rng.random() < 0.8 else ""
        text = text[:start] + inserted + text[start + rng.choice([0, 0, 1, 3, 12]) :]
    return text


def generate_pumps(rng: random.Random, count: int) -> Iterator[Pump]:
    yield from STRUCTURED_PUMPS
    for opener, closer in ("[]", "()", ('{"a":', "}"), ("[k:", "]"), ("`{", "}`")):
        for target, prefix, suffix in [
            ("parameter", "", ""),
            ("g.ebnf", "s : @(", ");"),
            ("g.json", "a:", ""),
        ]:
            yield Pump(target, (prefix, opener, "1", closer, suffix))
    for _ in range(count):
        target, text = choose_sample(rng)
        start = rng.randint(0, len(text))
        suffix = rng.choice([text[start:], text[start:], rng.choice(TOKENS), ""])
        yield Pump(target, (text[:start], choose_fragment(rng, text), suffix))


def check_mutant(target: str, text: str) -> str | None:
    return "timeout" if measure_seconds(target, text) == math.inf else None


def check_pump(pump: Pump, size: int) -> str | None:
    """Describes superlinear growth. It must show at two consecutive scales, which filters out noise."""
    times = [measure_seconds(pump.target, pump.build_text(size))]
    for scale in SCALE_FACTOR, SCALE_FACTOR**2:
        text = pump.build_text(size * scale)
        seconds = times[-1] if times[-1] == math.inf else measure_seconds(pump.target, text)
        if seconds > max(MIN_SECONDS * 100, MAX_SECONDS_PER_CHARACTER * len(text)):
            return f"too slow: {seconds:.2f} s for up to {len(text):,} characters"
        if seconds < max(MIN_SECONDS, MAX_TIME_RATIO * times[-1]):
            return None
        times.append(seconds)
    return f"superlinear: {', '.join(f'{seconds:.3f} s' for seconds in times)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mutations", type=int, default=40_000, help="number of mutated inputs")
    parser.add_argument("--pumps", type=int, default=1_500, help="number of random pumped fragments")
    parser.add_argument("--size", type=int, default=8_000, help="characters in the smaller pumped input")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    signal.signal(signal.SIGVTALRM, raise_timeout)

    samples = (choose_sample(rng) for _ in range(arguments.mutations))
    checks = [partial(check_mutant, target, mutate_text(rng, text)) for target, text in samples]
    checks += [partial(check_pump, pump, arguments.size) for pump in generate_pumps(rng, arguments.pumps)]
    finding_count = 0
    for check in checks:
        try:
            finding = check()
        except Exception as error:
            finding = f"crash: {error!r:.100}"
        if finding:
            finding_count += 1
            print(f"{finding}\n    {check.args!a:.600}", flush=True)
    print(
        f"{arguments.mutations:,} mutants, {len(checks) - arguments.mutations:,} pumps, "
        f"{finding_count} findings, {time.process_time():.0f} s of CPU time"
    )
    return int(finding_count > 0)


if __name__ == "__main__":
    sys.exit(main())
