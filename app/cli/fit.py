"""`svgarden fit`: the command's options. Those of the genetic algorithm are generated from FIT_PRESET."""

import gc
from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

from ..evolution.config import FIT_PRESET
from .messages import GRAMMAR_HELP, PHOTO_HELP, parse_assignments

GENETIC_PANEL = "Genetic algorithm (each of these selects it)"


def _add_genetic_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the `**` parameter of `command` by FIT_PRESET's options, in the signature that Typer reads."""
    *parameters, _ = signature(command).parameters.values()
    for name, option in FIT_PRESET.options.items():
        value_type: Any = option.value_type | None
        annotation = Annotated[value_type, Option(help=f"{option.help}.", rich_help_panel=GENETIC_PANEL)]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    vars(command)["__signature__"] = signature(command).replace(parameters=parameters)
    return command


@_add_genetic_options
def fit(
    context: Context,
    photos: Annotated[list[Path], Argument(help=PHOTO_HELP)],
    output: Annotated[
        str | None, Option("-o", "--output", metavar="PATH", help=".svg, .png, .gif, or a directory.")
    ] = None,
    extra_formats: Annotated[
        list[str] | None,
        Option("--also", help="Write beside the output: png, animation, gif or placeholder."),
    ] = None,
    grammar: Annotated[str | None, Option(help=f"{GRAMMAR_HELP} By default triangles.")] = None,
    shapes: Annotated[int | None, Option(help="How many. 200 in the built-in grammars.")] = None,
    effort: Annotated[str | None, Option(help="quick, normal (the default) or best.")] = None,
    seconds: Annotated[float | None, Option(help="Search for this long, in place of an effort.")] = None,
    seed: Annotated[str | None, Option(help="Any text. Another seed gives another picture.")] = None,
    colours: Annotated[
        str | None, Option(help="Such as '#1d3557,teal,ivory', or how many to take from the photo.")
    ] = None,
    focus: Annotated[Path | None, Option(help="A mask that is white where detail matters.")] = None,
    background: Annotated[
        str | None, Option(help="Behind a cut-out: a colour, or transparent. By default white.")
    ] = None,
    working_size: Annotated[
        int | None, Option(help="The longer side of the pixels that are compared. By default 256.")
    ] = None,
    width: Annotated[int | None, Option(help="Of the output. By default the photo's own.")] = None,
    height: Annotated[int | None, Option(help="With a width, the photo is cropped to suit.")] = None,
    parameters: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter.")
    ] = None,
    initial_export: Annotated[Path | None, Option("--from", help="An exported SVG to continue from.")] = None,
    snapshots: Annotated[Path | None, Option(help="A directory for the best picture as it improves.")] = None,
    omit_metadata: Annotated[
        bool, Option("--plain", help="Leave out the metadata that --from needs.")
    ] = False,
    search: Annotated[
        str | None, Option(help="auto takes the compiled search where the grammar allows it; or genetic.")
    ] = None,
    **_genetic_options: Any,
) -> None:
    """Redraw photos in the shapes of a grammar."""
    from ..design.files import get_grammar_paths
    from ..jobs.workers import Workers
    from .fit_outputs import plan_outputs

    with Workers(1) as renderer:  # it loads CairoSVG on another core while this process loads the rest
        gc.disable()  # imports allocate many objects and create no garbage
        inputs = [*photos, *get_grammar_paths(grammar or "triangles"), *([focus] if focus else [])]
        outputs = plan_outputs(photos, output, extra_formats or [], inputs, export_path=initial_export)
        from ..fitting.options import FIT_OPTION_NAMES, FitOptions
        from .fit_batch import FitBatch

        options = {name: context.params[name] for name in FIT_OPTION_NAMES}
        options["parameters"] = parse_assignments(parameters)
        fit_options = FitOptions.from_public_options(**options)
        batch = FitBatch(renderer, fit_options, grammar, focus, initial_export, snapshots, omit_metadata)
        gc.freeze()
        gc.enable()
        raise Exit(batch.run(photos, outputs, [*inputs, initial_export] if initial_export else inputs))
