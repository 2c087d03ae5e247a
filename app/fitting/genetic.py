"""The genetic fit, which supports any grammar because it renders each candidate to score it.

evolution/algorithm.py drives the search. This module builds and scores offspring, and writes checkpoints.
"""

import hashlib
import json
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

from ..design.style import Style
from ..errors import SvgardenError
from ..evolution.algorithm import GeneticAlgorithm, SearchState, StopCriteria
from ..evolution.config import FIT_PRESET, GeneticConfig
from ..evolution.operators.registry import OperatorConfig
from ..evolution.parallel import ParallelMap
from ..evolution.population import OffspringSpec, deserialise_population, serialise_population
from ..grammar.parameters import ParameterValue
from ..mapping.mapper import Mapper
from .job import FitJob, FitProgress, InitialSolution
from .options import FitOptions
from .target import TargetImage

RENDER_COUNTS = {"quick": 750, "normal": 3_000, "best": 30_000}  # by quality preset
MAX_CACHED_SCORES = 4_096  # the checkpoint includes them, so a resumed fit renders the same pictures
# After this many consecutive generations without a new picture, the grammar is considered exhausted.
MAX_GENERATIONS_WITHOUT_RENDER = 25
FAILED_SCORE = (math.inf, math.inf)  # loss and RMSE

type Chromosome = list[int]


@dataclass(frozen=True)
class GeneticProgress:
    """The genetic fit's implementation of FitProgress."""

    fraction: float
    rmse: float
    parameters: dict[str, ParameterValue]
    codons: Chromosome
    checkpoint: bytes


@dataclass
class _EvaluationState:
    """The part of a checkpoint that belongs to rendering rather than to the driver."""

    elapsed_seconds: float = 0
    render_count: int = 0
    generations_without_render: int = 0
    score_cache: dict[str, Sequence[float]] = field(default_factory=dict)  # loss and RMSE, by text hash
    best_rmse: float = math.inf  # of the individual with the lowest loss


def run_genetic_search(
    job: FitJob, parallel_map: ParallelMap, checkpoint: bytes | None = None
) -> Iterator[FitProgress]:
    """Yield the best design after each generation of `job`, resuming from `checkpoint` if one is given."""
    config = replace(job.options.genetic_config or FIT_PRESET.create_config({}), seed=job.options.seed)
    stop, max_render_count = _resolve_limits(job.options, config)
    state, evaluation = _deserialise_checkpoint(checkpoint) if checkpoint else (None, _EvaluationState())
    algorithm = GeneticAlgorithm[Chromosome](config, state, count_codons=len)
    breed = partial(_breed_generation, job, parallel_map, algorithm, evaluation, max_render_count)
    start_time = time.monotonic() - evaluation.elapsed_seconds
    # The limits are checked after each generation, so that the last report is the one with a fraction of 1.
    for state in algorithm.run_generations(breed):
        evaluation.elapsed_seconds = time.monotonic() - start_time
        fraction = max(
            algorithm.compute_progress(stop, evaluation.elapsed_seconds),
            min(evaluation.render_count / max_render_count, 1),
            float(evaluation.best_rmse <= config.target_rmse),
            float(evaluation.generations_without_render >= MAX_GENERATIONS_WITHOUT_RENDER),
        )
        checkpoint = _serialise_checkpoint(algorithm.get_starting_state(), evaluation)
        yield GeneticProgress(fraction, evaluation.best_rmse, {}, state.best_individual or [], checkpoint)
        if fraction == 1:
            return


def _resolve_limits(options: FitOptions, config: GeneticConfig) -> tuple[StopCriteria, float]:
    """Return the stop criteria and the maximum render count. Any explicit limit replaces the preset's."""
    stop = StopCriteria(
        max_generations=config.max_generations or math.inf,
        max_stagnant_generations=config.max_stagnant_generations or math.inf,
        time_limit_seconds=options.time_limit_seconds or math.inf,
    )
    default_render_count = RENDER_COUNTS[options.quality_preset] if stop == StopCriteria() else math.inf
    return stop, config.max_render_count or default_render_count


def _breed_generation(
    job: FitJob,
    parallel_map: ParallelMap,
    algorithm: GeneticAlgorithm[Chromosome],
    evaluation: _EvaluationState,
    max_render_count: float,
    specs: list[OffspringSpec[Chromosome]],
) -> tuple[list[Chromosome], list[float]]:
    """Return the offspring of `specs` and their fitness, rendering only pictures that are not cached.

    A child that fails to map is omitted, and one that fails to render has the worst fitness. If no design
    has been rendered successfully yet, the first error is raised.
    """
    results = parallel_map(_build_child, _create_child_tasks(job, algorithm, specs))
    built = [result for result in results if not isinstance(result, SvgardenError)]
    offspring, keys = [codons for codons, _ in built], [_hash_text(text) for _, text in built]

    cache = evaluation.score_cache
    uncached = {key: text for key, (_, text) in zip(keys, built, strict=True) if key not in cache}
    render_keys = list(uncached)[: int(min(len(uncached), max_render_count - evaluation.render_count))]
    render_tasks = [(job.style, uncached[key], job.target, algorithm.config.metric) for key in render_keys]
    scores = parallel_map(_score_text, render_tasks)
    for key, score in zip(render_keys, scores, strict=True):
        cache[key] = FAILED_SCORE if isinstance(score, SvgardenError) else score
    evaluation.render_count += len(render_keys)
    evaluation.generations_without_render = 0 if render_keys else evaluation.generations_without_render + 1
    evaluation.score_cache = dict(list(cache.items())[-MAX_CACHED_SCORES:])

    offspring_scores = [cache.get(key, FAILED_SCORE) for key in keys]
    best_loss, best_rmse = min(offspring_scores, key=lambda score: score[0], default=FAILED_SCORE)
    if -best_loss > algorithm.state.best_fitness:
        evaluation.best_rmse = best_rmse
    elif algorithm.state.best_individual is None:
        raise next(result for result in [*results, *scores] if isinstance(result, SvgardenError))
    return offspring, [-loss for loss, _ in offspring_scores]


def _create_child_tasks(
    job: FitJob, algorithm: GeneticAlgorithm[Chromosome], specs: list[OffspringSpec[Chromosome]]
) -> list[tuple[Style, OperatorConfig, Sequence[Chromosome], str]]:
    """Return the arguments of `_build_child` for each of `specs`.

    The first generation of a continued fit consists of the initial solution and its mutants.
    """
    operators = algorithm.config.create_operator_config()
    if not job.initial_solution or algorithm.state.generation_count:
        return [(job.style, operators, spec.parents, spec.seed) for spec in specs]
    parents = (_remap_solution(job.style.mapper, job.initial_solution),)
    no_mutation = OperatorConfig(mutation_probability=0)
    return [
        (job.style, operators if index else no_mutation, parents, spec.seed)
        for index, spec in enumerate(specs)
    ]


def _remap_solution(mapper: Mapper, solution: InitialSolution) -> Chromosome:
    """Return codons that make the choices of `solution` under the parameters of `mapper`."""
    declared = mapper.grammar.parameters
    parameters = {name: value for name, value in solution.parameters.items() if name in declared}
    return mapper.replay(Mapper(mapper.grammar, parameters).map(solution.codons), {}, Random(0)).codons


def _build_child(
    style: Style, operators: OperatorConfig, parents: Sequence[Chromosome], seed: str
) -> tuple[Chromosome, str]:
    """Return the codons and the text of one child of `parents`. Runs in a worker."""
    child = operators.create_offspring(style.mapper, [*map(style.mapper.map_cached, parents)], seed)
    return child.codons, child.text


def _score_text(style: Style, text: str, target: TargetImage, metric: str) -> tuple[float, float]:
    """Render `text` and return its loss by `metric` and its RMSE. Runs in a worker."""
    from ..picture.render import pixels

    rendered = pixels(style.build_picture(text).svg, *target.size)
    return target.compute_loss(rendered, metric), target.compute_rmse(rendered)


def _hash_text(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def _serialise_checkpoint(state: SearchState[Chromosome], evaluation: _EvaluationState) -> bytes:
    """Return the checkpoint as JSON. Paused fits store it in the database, so its keys must not change."""
    totals = {
        "seconds": evaluation.elapsed_seconds,
        "renders": evaluation.render_count,
        "generations": state.generation_count,
        "restarts": state.restart_count,
        "barren": evaluation.generations_without_render,
        "crowned": state.generation_count - state.stagnant_generations,  # the best individual's generation
        "scores": evaluation.score_cache,
        "champion": (-state.best_fitness, state.best_individual, evaluation.best_rmse),
    }
    return json.dumps([serialise_population(state.population), totals], separators=(",", ":")).encode()


def _deserialise_checkpoint(checkpoint: bytes) -> tuple[SearchState[Chromosome], _EvaluationState]:
    """Invert `_serialise_checkpoint`. The total evaluation count is not stored, as no fit limit uses it."""
    population, totals = json.loads(checkpoint)
    best_loss, best_codons, best_rmse = totals["champion"]
    state = SearchState(
        population=deserialise_population(population),
        best_individual=best_codons,
        best_fitness=-best_loss,
        generation_count=totals["generations"],
        stagnant_generations=totals["generations"] - totals["crowned"],
        restart_count=totals["restarts"],
    )
    return state, _EvaluationState(
        elapsed_seconds=totals["seconds"],
        render_count=totals["renders"],
        generations_without_render=totals["barren"],
        score_cache=totals["scores"],
        best_rmse=best_rmse,
    )
