"""The JSON file format of a saved search. Loading a file runs no code, and its keys must not change."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from ..design.deadlines import DERIVE_OPERATION
from ..design.files import read_file, write_file
from ..errors import InputError
from ..evolution.algorithm import SearchState
from ..evolution.population import Population, deserialise_population, serialise_population
from ..evolution.scores import Score, convert_score
from ..jobs.deadline import map_with_deadline
from ..mapping.derivation import Derivation
from ..mapping.mapper import Mapper
from .statistics import Statistics

FORMAT = "svgarden search 1"
SCORE_FIELDS = ("best", "mean", "deviation", "worst")  # of Statistics


class SavedSearch(NamedTuple):
    """Everything that a search needs to continue, except its search space and its fitness function."""

    space_identity: str
    options: Mapping[str, Any]  # by public name
    state: SearchState[Derivation]
    history: list[Statistics]
    cache: dict[str, Score]


def write_checkpoint(path: Path, stored: dict[str, Any]) -> None:
    """Write `stored`, a result of `serialise_search`, to the file `path`."""
    if path.is_dir():
        raise InputError(f"{path} is a directory. Name a file, such as {path / 'search.json'}.")
    write_file(path, json.dumps({"format": FORMAT} | stored, separators=(",", ":")))


def read_checkpoint(path: Path, space_identity: str) -> dict[str, Any]:
    """Return the JSON object in `path`. Raise InputError unless it is a search of `space_identity`."""
    try:
        stored = json.loads(read_file(path))
    except ValueError, RecursionError:
        stored = None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{path} is not a search that this version of svgarden saved, or it is truncated.")
    if stored.get("space") != space_identity:
        raise InputError(f"{path} is a search of another grammar or encoding, or with other parameters.")
    return stored


def serialise_search(search: SavedSearch) -> dict[str, Any]:
    """Return `search` as a JSON object. The best individual is stored as a population of one."""
    state = search.state
    best = Population[Derivation]()
    if state.best_individual is not None:
        best = Population(
            [state.best_individual],
            [state.best_fitness],
            generation_count=state.generation_count,
            stagnant_generations=state.stagnant_generations,
        )
    return {
        "space": search.space_identity,
        "options": search.options,
        "restarts": state.restart_count,
        "champion": _encode_population(best),
        "population": _encode_population(state.population),
        "history": [_convert_score_fields(vars(row), _encode_score) for row in search.history],
        "cache": {key: _encode_score(score) for key, score in search.cache.items()},
    }


def deserialise_search(stored: Mapping[str, Any], mapper: Mapper) -> SavedSearch:
    """Invert `serialise_search`, deriving each stored chromosome again with `mapper`."""
    best = _decode_population(stored["champion"], mapper)
    history = [Statistics(**_convert_score_fields(row, _decode_score)) for row in stored["history"]]
    state = SearchState(
        population=_decode_population(stored["population"], mapper),
        best_individual=best.best if best.members else None,
        best_fitness=best.best_fitness,
        generation_count=len(history),
        evaluation_count=history[-1].evaluations if history else 0,
        stagnant_generations=best.stagnant_generations,
        restart_count=int(stored["restarts"]),
    )
    cache = {key: _decode_score(score) for key, score in dict(stored["cache"]).items()}
    return SavedSearch(stored["space"], stored["options"], state, history, cache)


def _encode_population(population: Population[Derivation]) -> dict[str, Any]:
    return serialise_population(population) | {
        "members": [member.codons for member in population.members],
        "fitness": [*map(_encode_score, population.fitness)],
    }


def _decode_population(stored: Mapping[str, Any], mapper: Mapper) -> Population[Derivation]:
    scored = list(zip(stored["members"], stored["fitness"], strict=True))
    return replace(
        deserialise_population(stored),
        members=map_with_deadline(DERIVE_OPERATION, mapper.map, [codons for codons, _ in scored]),
        fitness=[_decode_score(score) for _, score in scored],
    )


def _convert_score_fields(row: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    return row | {name: convert(row[name]) for name in SCORE_FIELDS}


def _encode_score(score: Score) -> float | str:
    """Return a float as it is, and an exact score as a hexadecimal ratio, which has no digit limit."""
    return score if isinstance(score, float) else "{:#x}/{:#x}".format(*score.as_integer_ratio())


def _decode_score(stored: float | str) -> Score:
    if isinstance(stored, str):
        numerator, denominator = stored.split("/")
        return convert_score(Fraction(int(numerator, 16), int(denominator, 16)))
    return convert_score(stored)
