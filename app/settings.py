"""Every setting, read from `SVGARDEN_*` variables. docs/settings.md lists them."""

import os
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields
from functools import cache
from typing import Any

from .errors import InputError, LimitError

MAX_NUMBER = 10**12
MAX_SECONDS = 10**6


def _define_setting(default: Any, help: str, minimum: float = 0, maximum: float = MAX_NUMBER) -> Any:
    """Return a dataclass field. `minimum` and `maximum` are inclusive, and apply to a numeric setting."""
    return field(default=default, metadata={"help": help, "range": (minimum, maximum)})


# A plain dataclass: importing pydantic would add a third to the time of a simple command.
@dataclass(frozen=True)
class Settings:
    data: str = _define_setting("", "The data directory. Empty means the platform's user data directory")
    public_url: str = _define_setting("", "The address under which other people reach the server")
    database_url: str = _define_setting(
        "", "PostgreSQL, as postgresql://user:password@host/name, in place of SQLite"
    )
    scheduler: str = _define_setting("", "A Dask scheduler for fits and batches, as tcp://host:8786")
    cluster_fits: int = _define_setting(4, "Fits that one server runs at once on a cluster", 1)
    log_level: str = _define_setting("", "info logs each request, and is the default where there is sign-in")
    workers: int = _define_setting(0, "Worker processes. 0 means one for each core", 0, 1_024)

    max_grammar_bytes: int = _define_setting(2_000_000, "Size of a grammar file")
    max_parsed_grammar_bytes: int = _define_setting(100_000_000, "Serialised size of a parsed grammar")
    max_steps: int = _define_setting(1_000_000, "Rule calls, repeats and helper work in one design")
    max_svg_characters: int = _define_setting(8_000_000, "Length of a design's text")
    max_designs: int = _define_setting(1_000, "Designs asked for at once")
    max_batch_bytes: int = _define_setting(
        100_000_000, "Total size of the designs of one batch or generation"
    )
    max_drafts: int = _define_setting(5_000, "Drafts of one user")
    max_versions: int = _define_setting(1_000, "Versions of one draft, apart from automatic ones")
    max_automatic_versions: int = _define_setting(100, "Automatic versions kept of one draft")
    autopilot_seconds: float = _define_setting(
        20.0, "Time after which autopilot starts no further generation", 0, MAX_SECONDS
    )

    max_svg_elements: int = _define_setting(250_000, "Elements in a picture, with each copy counted")
    max_svg_depth: int = _define_setting(400, "Levels of nested elements and references in a picture")
    max_style_steps: int = _define_setting(2_000_000, "Work to apply a picture's CSS rules")
    max_embedded_pixels: int = _define_setting(25_000_000, "Pixels in the images that a picture embeds")
    max_headline_characters: int = _define_setting(300, "Length of a headline, and of a subtitle")
    max_png_pixels: int = _define_setting(70_000_000, "Pixels in an exported PNG")
    render_seconds: float = _define_setting(
        10.0, "CPU time for one picture, or for each 6 megapixels of a PNG", 0.001, MAX_SECONDS
    )
    sample_seconds: float = _define_setting(4.0, "CPU time for a sample on the workbench", 0.001, MAX_SECONDS)
    worker_megabytes: int = _define_setting(2_000, "Memory of a worker process", 1)
    max_result_bytes: int = _define_setting(400_000_000, "Size of one result of a worker process")

    max_upload_bytes: int = _define_setting(100_000_000, "Size of a request, such as a photo")
    max_photo_pixels: int = _define_setting(250_000_000, "Pixels in a photo")
    max_working_size: int = _define_setting(2_048, "Longer side of the pixels that a fit compares")
    max_fit_shapes: int = _define_setting(20_000, "Shapes in a fit")
    max_population: int = _define_setting(2_000, "Population of the genetic algorithm")
    max_search_population: int = _define_setting(1_000_000, "Population of a search from Python")
    max_genes: int = _define_setting(100_000, "Length of an encoding, such as Bits")

    max_request_bytes: int = _define_setting(12_000_000, "Size of a request that uploads no file")
    max_json_depth: int = _define_setting(32, "Levels of nesting in a request's JSON")
    max_json_items: int = _define_setting(10_000, "Strings, arrays and objects in a request's JSON")
    max_json_values: int = _define_setting(
        1_100_000, "Values of any type in a request's JSON, such as codons"
    )
    max_queued_fits: int = _define_setting(200, "Fits of one user that are waiting or running")
    max_tokens: int = _define_setting(100, "API tokens of one user")
    max_storage_megabytes: float = _define_setting(5_000.0, "All of one user's work, where there is sign-in")
    max_open_requests: int = _define_setting(
        500, "Unanswered requests of one client, where there is sign-in", 1
    )
    requests_per_minute: int = _define_setting(
        6_000, "From one user or anonymous IP address, where there is sign-in", 1
    )
    sign_ins_per_minute: int = _define_setting(20, "Wrong passwords and invitations from one address", 1)


def get_variable_name(name: str) -> str:
    """Return the environment variable of the setting `name`."""
    return f"SVGARDEN_{name.upper()}"


@cache
def get_settings() -> Settings:
    """Read the settings from the environment, once. Raise InputError for an invalid number."""
    overrides: dict[str, Any] = {}
    for setting in fields(Settings):
        if text := os.environ.get(get_variable_name(setting.name)):
            overrides[setting.name] = (
                text if isinstance(setting.default, str) else _parse_number(setting, text)
            )
    return Settings(**overrides)


def _parse_number(setting: Field[Any], text: str) -> float:
    minimum, maximum = setting.metadata["range"]
    is_integer = isinstance(setting.default, int)
    with suppress(ValueError):
        if minimum <= (number := int(text) if is_integer else float(text)) <= maximum:  # false for NaN
            return number
    expected = (
        f"a number such as {setting.default} ({'an integer ' * is_integer}from {minimum:,} to {maximum:,})"
    )
    raise InputError(f"{get_variable_name(setting.name)} must be {expected}, not {text!r:.80}.")


def get_worker_count() -> int:
    """Return the `workers` setting, or if it is 0 the number of CPUs that this process may use."""
    return get_settings().workers or os.process_cpu_count() or 1


def check_limit(setting_name: str, amount: float, description: str) -> None:
    """Raise LimitError if `amount` exceeds the setting `setting_name`.

    `description` completes the message "Too many ...".
    """
    if amount > (maximum := getattr(get_settings(), setting_name)):
        raise LimitError(
            f"Too many {description}: the limit is {maximum:,} ({get_variable_name(setting_name)})."
        )
