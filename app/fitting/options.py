"""The options of a photo fit. The command, the API and Python share these public names and defaults."""

from dataclasses import dataclass, field
from typing import Any

from ..evolution.config import FIT_PRESET, GeneticConfig, check_choice, check_range
from ..settings import check_limit

QUALITY_PRESETS = ("quick", "normal", "best")
SEARCH_METHODS = ("auto", "genetic")
TRANSPARENT = "transparent"
MIN_WORKING_SIZE = 8
# Every photo is decoded at this size or more, to trace a cut-out's outline and to show beside the result.
MIN_DECODED_SIZE = 1_024

# The FitOptions field for each public name. The public names are also the keys stored in `fits.options`.
_FIELD_NAMES = {
    "shapes": "shape_count",
    "effort": "quality_preset",
    "seconds": "time_limit_seconds",
    "seed": "seed",
    "working_size": "working_size",
    "width": "width",
    "height": "height",
    "colours": "colours",
    "background": "background",
    "parameters": "parameters",
}
FIT_OPTION_NAMES = ["search", *_FIELD_NAMES, *FIT_PRESET.options]


@dataclass(frozen=True)
class FitOptions:
    """The validated options of a fit. The grammar or the photo determines a value that is None or empty."""

    shape_count: int | None = None
    quality_preset: str = "normal"
    time_limit_seconds: float | None = None  # replaces `quality_preset`
    seed: str = "1"
    working_size: int = 256
    width: int | None = None
    height: int | None = None
    colours: str = ""
    background: str = ""  # behind a cut-out: a colour or TRANSPARENT, and by default white
    parameters: dict[str, Any] = field(default_factory=dict)
    # Selects the genetic algorithm, even for a grammar that the compiled search supports.
    genetic_config: GeneticConfig | None = None

    def __post_init__(self) -> None:
        check_choice("effort", self.quality_preset, QUALITY_PRESETS)
        check_range("seconds", self.time_limit_seconds, 0.01)
        check_range("working_size", self.working_size, MIN_WORKING_SIZE)
        check_range("shapes", self.shape_count, 1)
        check_range("width", self.width, 1)
        check_range("height", self.height, 1)
        check_limit("max_working_size", self.working_size, "pixels a side in the working size")
        check_limit("max_fit_shapes", self.shape_count or 0, "shapes")
        if self.genetic_config:
            check_limit("max_population", self.genetic_config.population_size, "members in a population")

    @classmethod
    def from_public_options(cls, search: str | None = None, **options: Any) -> FitOptions:
        """Build the options from values named in FIT_OPTION_NAMES, where None means the default."""
        check_choice("search", search or "auto", SEARCH_METHODS)
        values = {name: value for name, value in options.items() if value is not None}
        genetic_options = {name: values.pop(name) for name in FIT_PRESET.options if name in values}
        is_genetic = genetic_options or search == "genetic"
        return cls(
            **{_FIELD_NAMES[name]: value for name, value in values.items()},
            genetic_config=FIT_PRESET.create_config(genetic_options) if is_genetic else None,
        )

    def to_public_options(self) -> dict[str, Any]:
        """Return the JSON object that `fits.options` stores, which `from_public_options` inverts."""
        options = {name: getattr(self, field_name) for name, field_name in _FIELD_NAMES.items()}
        if self.genetic_config:
            options |= {"search": "genetic", **FIT_PRESET.serialise_config(self.genetic_config)}
        return options

    @property
    def photo_size(self) -> int:
        """The length in pixels of the longer side to which the photo is decoded."""
        return max(self.working_size, MIN_DECODED_SIZE)

    @property
    def keeps_transparency(self) -> bool:
        return self.background.strip().lower() in (TRANSPARENT, "none")
