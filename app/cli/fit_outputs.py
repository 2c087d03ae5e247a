"""Plans the output paths of `svgarden fit` and `svgarden placeholder`, before any work is done."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..design.files import check_output_path, is_input_file
from ..design.formats import IMAGE_FORMATS
from ..errors import InputError

MAIN_SUFFIXES = tuple(f".{extension}" for extension in [*IMAGE_FORMATS, "gif"])
# By the name that `--also` takes. These suffixes cannot collide with photos in the same directory.
EXTRA_SUFFIXES = {
    "png": ".fit.png",
    "animation": ".animated.svg",
    "gif": ".animated.gif",
    "placeholder": ".placeholder.svg",
}


@dataclass(frozen=True)
class OutputPaths:
    """The files to write for one photo."""

    stem: str  # of its snapshots' names
    files: list[tuple[str, Path | None]]  # each format's name and its path, which is None for standard output

    @property
    def main_path(self) -> Path | None:
        """The path of the output that `-o` selects."""
        return self.files[0][1]


def plan_outputs(
    photo_paths: Sequence[Path],
    output: str | None,
    extra_formats: Sequence[str],
    input_paths: Sequence[Path],
    suffixes: Collection[str] = MAIN_SUFFIXES,
    export_path: Path | None = None,
) -> list[OutputPaths]:
    """Return the outputs of each of `photo_paths`, for the values of `-o` and `--also`.

    No output replaces one of `input_paths`. `export_path` is an input too, but the SVG that `output` names
    may replace it. `suffixes` are those that `output` may have.
    """
    extra_names = list(
        dict.fromkeys(name.strip().lower() for argument in extra_formats for name in argument.split(","))
    )
    for name in extra_names:
        if name not in EXTRA_SUFFIXES:
            raise InputError(f"--also takes {', '.join(EXTRA_SUFFIXES)}, not {name!r:.40}.")
    has_several_photos = len(photo_paths) > 1
    if output is None:
        if has_several_photos or extra_names:
            raise InputError("Several files cannot go to standard output. Give an output path with -o.")
        return [OutputPaths(photo_paths[0].stem, [("svg", None)])]

    path = Path(output)
    suffix = path.suffix.lower()
    protected_paths = [*input_paths, export_path] if export_path else input_paths
    if path.is_dir() or output.endswith(os.sep) or (has_several_photos and suffix not in MAIN_SUFFIXES):
        _check_directory(path)
        return _plan_directory(photo_paths, path, extra_names, protected_paths)
    if has_several_photos:
        raise InputError(f"With several photos, -o names a directory, not a file such as {path}.")
    if suffix not in suffixes:
        choices = f"{', '.join(suffixes)}, or end a directory's name with {os.sep}"
        raise InputError(f"The extension of {path} names no format. Use {choices}.")
    outputs = _build_output_paths(path, extra_names)
    for format_name, file_path in outputs.files:
        check_output_path(file_path, input_paths if format_name == "svg" else protected_paths)
    _check_directory(path.parent)
    return [outputs]


def iterate_snapshot_paths(directory: Path, stem: str, input_paths: Sequence[Path]) -> Iterator[Path]:
    """Yield one path for each search step. A step number is skipped if its path is an input."""
    paths = (directory / f"{stem}-{step:06}.svg" for step in count(1))
    return (path for path in paths if not is_input_file(path, input_paths))


def _plan_directory(
    photo_paths: Sequence[Path], directory: Path, extra_names: list[str], protected_paths: Sequence[Path]
) -> list[OutputPaths]:
    """Name each output in `directory` after its photo, and add a number where names would collide."""
    planned_outputs, used_names = [], set[str]()
    for photo_path in photo_paths:
        for number in count(1):
            stem = f"{photo_path.stem}-{number}" if number > 1 else photo_path.stem
            outputs = _build_output_paths(directory / f"{stem}.svg", extra_names)
            paths = [path for _, path in outputs.files if path]
            names = {path.name.casefold() for path in paths}  # some file systems ignore case
            if used_names.isdisjoint(names) and not any(
                is_input_file(path, protected_paths) for path in paths
            ):
                break
        used_names |= names
        planned_outputs.append(outputs)
    return planned_outputs


def _build_output_paths(main_path: Path, extra_names: list[str]) -> OutputPaths:
    extra_files = [(name, main_path.with_name(main_path.stem + EXTRA_SUFFIXES[name])) for name in extra_names]
    main_format_name = main_path.name.rpartition(".")[2].lower()
    return OutputPaths(main_path.stem, [(main_format_name, main_path), *extra_files])


def _check_directory(directory: Path) -> None:
    """Raise InputError unless `directory`, or its nearest existing ancestor, is a writable directory."""
    ancestor = next(path for path in (directory, *directory.absolute().parents) if os.path.lexists(path))
    if not ancestor.is_dir() or not os.access(ancestor, os.W_OK | os.X_OK):
        raise InputError(f"Nothing can be written in {directory}: {ancestor} is not a writable directory.")
