"""Fuzzes the SVG normaliser for crashes and for CPU time that grows faster than the input.

python benchmarks/fuzz_markup.py [--mutations 10000] [--pumps 500] [--seed 0]

Mutation splices tokens into valid documents; a timeout or any exception but InputError is a finding.
Pumping repeats a fragment n and 4n times, and reports a CPU time that grows over twice as fast as the
length, at two sizes in succession. Exits with 1 if there is a finding.
"""

import argparse
import base64
import gc
import io
import random
import re
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from PIL import ExifTags, Image
from svgarden.errors import InputError
from svgarden.picture.finish import Finish, finish
from svgarden.picture.svg import markup
from svgarden.picture.svg.static_frame import apply_static_frame

SIZE_FACTOR = 4
MAX_GROWTH = 2  # CPU time per character, at the larger size over the smaller
MIN_SECONDS = 0.02  # shorter times are noise
TIMEOUT_SECONDS = 30  # of CPU, for one input
RANDOM_PUMP_LENGTH = 6_000  # characters, at the smaller size
TEMPLATE_REPEAT_COUNT = 1_000


class CpuTimeoutError(Exception):
    """One input took more than TIMEOUT_SECONDS."""


def build_jpeg_address() -> str:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (8, 4), "teal").save(output := io.BytesIO(), "JPEG", exif=exif)
    return f"data:image/jpeg;base64,{base64.b64encode(output.getvalue()).decode()}"


DOCUMENTS = [
    """words {svg <svg viewBox="0 0 9 9"><!-- c --><g transform="rotate(9 1 1) skewX(2)"><path stroke="red"
    d="M0 0L5 5a1 1 0 011 1Z" stroke-dasharray="1 2em"/><polygon points="1,2 3,4"/></g></svg>}{alt a \\{b}""",
    """<!DOCTYPE svg [<!ENTITY e "teal">]><svg width="9cm"><switch><foreignObject requiredExtensions="a"/>
    <g systemLanguage="en"><text id="t" fill="&e;" x="1 2">a<![CDATA[b]]></text></g></switch><text>
    <tref href="#t"/></text><symbol id="s" width="4"><rect opacity="inherit"/></symbol>
    <use href="#s"/></svg>""",
    """<svg><style media="screen and (min-width:1px), not print">:root{--c:red} g{fill:var(--c,blue);
    > .a:nth-child(2n+1), [x~="1"]:not(#b):lang(en){font:bold 9px/2 a,serif!important} @media (1px &lt; width)
    {all:initial}}</style><g><rect class="a" x="1" style="filter:drop-shadow(1px 1px red) blur(2px);
    transform:translate(1px,2px);rotate:9deg;stroke:color-mix(in srgb,red 9%,hsl(1 2% 3%))"/></g></svg>""",
    """<svg><style>@keyframes k{from,50%{opacity:0;transform:scale(2)}to{fill:red}}</style><circle r="4"
    style="animation:k 2s -1s steps(2) infinite"><animate id="a" attributeName="r" values="1;2" dur="1s"
    keyTimes="0;1" fill="freeze"/><animateTransform attributeName="transform" type="rotate" to="9" dur="2s"
    begin="a.end+1s" additive="sum" fill="freeze"/><set attributeName="fill" to="red"/></circle></svg>""",
    """<svg viewBox="0 0 99 99"><foreignObject width="99" height="50%"><div style="position:relative;
    padding:1em 2px"><p style="position:absolute;right:1px;bottom:2%;text-shadow:1px 1px 2px red">a <b>b</b>
    <br/>c</p></div></foreignObject><text font-size="2em" style="text-shadow:0 0 1em rgba(0,0,0,.5),1px 1px">
    a<tspan style="text-shadow:none">b</tspan></text></svg>""",
    """<svg><defs><linearGradient id="g" stop-color="red"><stop offset="9%" stop-color="inherit"/>
    </linearGradient><pattern id="p" width="1" height="1"><rect id="r" fill="var(--c)"/></pattern><filter
    id="f"><feMorphology radius="1 2"/></filter></defs><use href="#r" style="--c:url(#g) red"/>
    <rect width="9" height="9" fill="url(#p)" filter="url(#f)"/></svg>""",
    f"<SVG viewbox='0 0 9 9'><image width=9 href='{build_jpeg_address()}'/><a><text y=9>a &nbsp; & b",
]
TOKEN_PATTERN = re.compile(r"[\w.#-]+|\s+|.", re.S)
TOKENS = sorted(
    {token for document in DOCUMENTS for token in TOKEN_PATTERN.findall(document) if len(token) < 30}
    | {"1e999", "-1e999", "1e-999", "0", "9" * 5_000, "\0", "\ud800", "\\", "/*", "*/", "&amp;", "²", "٣"}
    | {"unset", "revert-layer", "none", "auto", "::", "|", " of ", "<!--", "<![CDATA[", "url(", "var(--c,"}
)

# Each «fragment» is repeated, with § replaced by the index of the repetition. These need several places to
# grow together, which random pumping rarely finds.
TEMPLATES = [
    "<svg><style>«.c§{fill:red}»</style>«<rect class='c§'/>»</svg>",
    "<svg>«<style>rect{fill:red}</style><rect/>»</svg>",
    "<svg><style>«.c§,»a{«fill:red;»}</style><rect/></svg>",
    "<svg><style>«.c§,»a{«.d§{fill:red}»}</style><rect/></svg>",
    "<svg><g style='«--v§:1;»'>«<g/>»<use href='#a'/></g></svg>",
    "<svg><g id='a'>«<rect x='var(--v§)'/>»</g><g style='--w:1'>«<use href='#a'/>»</g></svg>",
    "<svg><g id='a' fill='var(--v)' style='--v:red'>«<g/>»<use href='#a'/></g></svg>",
    "<svg>«<g>»<text>«<tref href='#a§'/>»</text>«<g id='a§'>»«</g></g>»</svg>",
    "<svg><style>«g{fill:red;»</style><rect/></svg>",
    "<svg>«<style>»«</style>»<rect/></svg>",
    "<svg><style>@keyframes k{«0.§%{opacity:0}»}</style>«<rect style='animation:k 1s infinite'/>»</svg>",
    "<svg><style>@keyframes k{«0.§%,»to{«opacity:0;»}}</style><rect style='animation:k 1s'/></svg>",
    "<svg><rect>«<animateTransform attributeName='transform' values='1;2' dur='1s' additive='sum'"
    " fill='freeze'/>»</rect></svg>",
    "<svg><path d='M0 0«L1 1»'>«<animate attributeName='d' to='M0 0' dur='99s'/>»</path></svg>",
    "<svg><text>«<tspan style='text-shadow:§px 0 1px'>a</tspan>»</text></svg>",
    "<svg><g style='text-shadow:1px 1px 1px'>«<text>a</text>»</g></svg>",
    "<svg><foreignObject>«<p style='position:absolute;right:0'>a b</p>»</foreignObject></svg>",
    "<svg><rect« a§='1'»/></svg>",
    "<svg><rect« a§=1»/></svg>",
    "<svg><rect style='«animation-a:1;x§:1;»'/>«</b>»</svg>",
    "<svg>«<rect fill='rgb(§,1§,9)' stroke='#§'/>»</svg>",
    "<svg>«<g id='a§'/>»«<use href='#a§'/>»</svg>",
    "<!DOCTYPE svg [«<!ENTITY e§ 'a'>»]><svg><text>«&e§;»</text></svg>«{alt a}»",
]


def raise_timeout(signal_number: int, frame: object) -> None:
    raise CpuTimeoutError


def normalise(text: str) -> None:
    """Runs `text` through the normaliser, recolouring and the computation of the still frame."""
    signal.setitimer(signal.ITIMER_VIRTUAL, TIMEOUT_SECONDS)
    with suppress(InputError):
        apply_static_frame(markup.parse_svg(finish(text, Finish(colours=("#123", "#fa0"))).svg))


def mutate_document(generator: random.Random) -> str:
    tokens = TOKEN_PATTERN.findall(generator.choice(DOCUMENTS))
    for _ in range(generator.choice([1, 1, 2, 3, 8])):
        index = generator.randrange(len(tokens) + 1)
        donor = TOKEN_PATTERN.findall(generator.choice(DOCUMENTS))
        start = generator.randrange(len(donor))
        replacements = [[], [generator.choice(TOKENS)], donor[start : start + generator.randrange(12)]]
        tokens[index : index + generator.randrange(3)] = generator.choice(replacements)
    return "".join(tokens)


def expand_template(template: str, repeat_count: int) -> str:
    def repeat_fragment(fragment: re.Match[str]) -> str:
        return "".join(fragment[1].replace("§", str(index)) for index in range(repeat_count))

    return re.sub("«([^»]*)»", repeat_fragment, template)


def generate_templates(generator: random.Random, count: int) -> Iterator[tuple[str, int]]:
    """The fixed templates and `count` random ones, each with its smaller repeat count."""
    yield from ((template, TEMPLATE_REPEAT_COUNT) for template in TEMPLATES)
    for _ in range(count):
        tokens = TOKEN_PATTERN.findall(generator.choice(DOCUMENTS))
        start = generator.randrange(len(tokens))
        end = start + generator.choice([1, 1, 2, 3, 5, 8, 20])
        fragment = "".join(tokens[start:end])
        if generator.random() < 0.3:
            fragment = "".join(generator.choices(TOKENS, k=generator.randint(1, 3)))
        suffix = generator.choice(["", "", "!", "("]) + "".join(tokens[end:])
        yield f"{''.join(tokens[:start])}«{fragment}»{suffix}", max(1, RANDOM_PUMP_LENGTH // len(fragment))


def measure_seconds(text: str, run_count: int) -> float:
    durations = []
    for _ in range(run_count):
        start = time.process_time()
        normalise(text)
        durations.append(time.process_time() - start)
    return min(durations)


def check_growth(template: str, repeat_count: int) -> str | None:
    """Describes superlinear growth of `template`, or returns None."""
    for count, run_count in (repeat_count, 1), (repeat_count * SIZE_FACTOR, 2):
        small, large = expand_template(template, count), expand_template(template, count * SIZE_FACTOR)
        if (large_seconds := measure_seconds(large, run_count)) < MIN_SECONDS:
            return None
        small_seconds = measure_seconds(small, run_count)
        if large_seconds / len(large) <= MAX_GROWTH * small_seconds / len(small):
            return None
    return (
        f"superlinear: {small_seconds:.3f} s for {len(small):,} characters,"
        f" {large_seconds:.3f} s for {len(large):,}: {template!a:.1000}"
    )


def run_case(case: Callable[[], str | None], text: str, findings: dict[str, str]) -> None:
    """Records and prints what `case` returns or raises. Crashes at the same line count once."""
    try:
        key = finding = case()
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-2 if isinstance(error, CpuTimeoutError) else -1]
        key = f"crash: {type(error).__name__} at {frame.filename}:{frame.lineno}"
        finding = f"{key}: {text!a:.1000}"
    if key and finding and key not in findings:
        findings[key] = finding
        print(finding, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutations", type=int, default=10_000)
    parser.add_argument("--pumps", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    generator = random.Random(arguments.seed)
    findings: dict[str, str] = {}
    signal.signal(signal.SIGVTALRM, raise_timeout)
    for document in DOCUMENTS:  # also loads the libraries, before anything is timed
        finish(document)
    for _ in range(arguments.mutations):
        text = mutate_document(generator)
        run_case(partial(normalise, text), text, findings)
    gc.disable()  # a full collection inside one measurement would look like growth
    for template, repeat_count in generate_templates(generator, arguments.pumps):
        run_case(partial(check_growth, template, repeat_count), template, findings)
        gc.collect(0)
    print(
        f"{arguments.mutations:,} mutations, {arguments.pumps + len(TEMPLATES):,} pumped inputs,"
        f" {time.process_time():.0f} s of CPU: {len(findings)} findings"
    )
    return int(bool(findings))


if __name__ == "__main__":
    sys.exit(main())
