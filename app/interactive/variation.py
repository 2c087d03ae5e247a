"""Breeds and evaluates one candidate design. The functions of this module run in a worker process."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from ..design.source_map import annotate_subtree_indexes
from ..design.style import Design, Style
from ..errors import InputError
from ..evolution.operators.mutation import mutate_creep, resample_subtree
from ..evolution.operators.registry import OperatorConfig
from ..grammar.model import TRAITS
from ..mapping.derivation import Derivation
from ..picture.raster import thumbnails
from ..picture.raster.features import Features, extract_features

ROOT_SUBTREE_INDEX = 0
TRAIT_RESAMPLING_RATE = 1.3  # times the mutation strength: the probability of resampling whole traits
CATEGORICAL_CHANGE_PROBABILITY = 0.7  # otherwise: of changing an option or two, such as the colour scheme
EXPLORATORY_STRENGTH_MULTIPLIER = 1.7  # applied to the mutation strength


@dataclass(frozen=True)
class VariationRequest:
    """The user's options for breeding the next generation."""

    mutation_strength: float = 0.35
    locked_traits: frozenset[str] = frozenset()
    subtree_index: int | None = None  # resample only this subtree; ROOT_SUBTREE_INDEX is "Surprise me"

    def __post_init__(self) -> None:
        OperatorConfig(strength=self.mutation_strength)  # validates the range
        if unknown_traits := sorted(self.locked_traits.difference(TRAITS)):
            raise InputError(f"locks must be among {', '.join(TRAITS)}, got {unknown_traits[0]!r:.40}.")

    def compute_max_parent_distance(self, parents: Sequence[Candidate]) -> float:
        """Return the largest thumbnail distance of a local offspring from `parents`, or infinity if none
        applies.
        """
        if len(parents) != 1 or self.subtree_index is not None:
            return math.inf
        contrast = max(thumbnails.compute_contrast(parents[0].thumbnail), 15)
        return contrast * (0.25 + 1.7 * self.mutation_strength)


@dataclass(frozen=True, eq=False)
class Candidate(Design):
    """A design with its thumbnail and features. Both omit the text overlay, which all candidates share."""

    thumbnail: thumbnails.Thumbnail
    features: Features
    pending_text: str = ""  # the derived text, while `picture` still lacks the text overlay

    __eq__, __hash__ = object.__eq__, object.__hash__


def evaluate_design(style: Style, design: Design) -> Candidate:
    """Return `design` as a candidate, by rendering its thumbnail and extracting its features."""
    picture = design.picture
    if style.has_text_overlay:
        picture = style.build_picture(style.mapper.map_cached(design.codons).text, include_text=False)
    thumbnail = thumbnails.render_thumbnail(picture)
    return Candidate(design.codons, design.picture, thumbnail, extract_features(thumbnail))


def render_without_text(style: Style, derivation: Derivation) -> Candidate:
    """Return the candidate of `derivation`. The slow `add_text_overlay` is deferred until it is selected."""
    picture = style.build_picture(derivation.text, include_text=False)
    thumbnail = thumbnails.render_thumbnail(picture)
    return Candidate(
        derivation.codons,
        picture,
        thumbnail,
        extract_features(thumbnail),
        derivation.text if style.has_text_overlay else "",
    )


def add_text_overlay(style: Style, candidate: Candidate) -> Candidate:
    """Return `candidate` with its complete picture, if `render_without_text` omitted an overlay."""
    if not candidate.pending_text:
        return candidate
    return replace(candidate, picture=style.build_picture(candidate.pending_text), pending_text="")


def breed_exploratory_offspring(
    style: Style, parents: list[Candidate], request: VariationRequest, seed: str
) -> Candidate:
    """Return a crossover of two `parents`, a large mutation of one, or with none the design of `seed`."""
    derivations = [style.mapper.map_cached(parent.codons) for parent in parents]
    return render_without_text(
        style,
        _resample_traits(style, derivations, request, seed)
        or _apply_operators(style, derivations, request, seed),
    )


def breed_local_offspring(
    style: Style, parent: Candidate, request: VariationRequest, mutation_rate: float, seed: str
) -> Candidate:
    """Return a creep mutation of `parent` at `mutation_rate`, which should resemble it."""
    derivation = style.mapper.map_cached(parent.codons)
    return render_without_text(
        style, mutate_creep(style.mapper, derivation, Random(seed), mutation_rate, request.locked_traits)
    )


def _resample_traits(
    style: Style, parents: list[Derivation], request: VariationRequest, seed: str
) -> Derivation | None:
    """Resample either the palette or all other traits of a single parent, or return None to skip this
    operator.

    Small mutations seldom give the same shapes in a new palette, or new shapes in the same palette.
    """
    rng = Random(f"leap {seed}")  # the prefixes "leap" and "switch" determine seeded results
    if (
        len(parents) != 1
        or request.subtree_index is not None
        or rng.random() > TRAIT_RESAMPLING_RATE * request.mutation_strength
    ):
        return None
    traits = {node.trait for node in parents[0].choice_nodes if node.trait}
    trait_groups = [
        group for group in (traits & {"palette"}, traits - {"palette"}) if group - request.locked_traits
    ]
    if len(traits) < 2 or not trait_groups:
        return None
    return resample_subtree(
        style.mapper,
        parents[0],
        parents[0].tree,
        rng,
        (traits - rng.choice(trait_groups)) | request.locked_traits,
    )


def _apply_operators(
    style: Style, parents: list[Derivation], request: VariationRequest, seed: str
) -> Derivation:
    """Resample the subtree that `request` names, or else cross or mutate `parents`."""
    if parents and request.subtree_index is not None:
        subtrees = parents[0].tree.list_subtrees()
        if not 0 <= request.subtree_index < len(subtrees):
            raise InputError(
                f"part must be from 0 to {len(subtrees) - 1} for this design, got {request.subtree_index}."
            )
        return resample_subtree(
            style.mapper, parents[0], subtrees[request.subtree_index], Random(seed), request.locked_traits
        )
    strength, rng = (
        min(request.mutation_strength * EXPLORATORY_STRENGTH_MULTIPLIER, 1),
        Random(f"switch {seed}"),
    )
    if len(parents) == 1 and rng.random() < CATEGORICAL_CHANGE_PROBABILITY:
        return mutate_creep(
            style.mapper,
            parents[0],
            rng,
            rng.random() * strength,
            request.locked_traits,
            1 + (rng.random() < strength),
        )
    operators = OperatorConfig(
        crossover_probability=1, mutation_probability=1, strength=strength, locked=request.locked_traits
    )
    if len(parents) > 1:  # a crossover is novel enough, and should resemble both parents
        operators = replace(
            operators, mutation_probability=request.mutation_strength, strength=request.mutation_strength
        )
    return operators.create_offspring(style.mapper, parents, seed)


def remap_design(old_style: Style, new_style: Style, codons: list[int]) -> Candidate:
    """Return the design of `codons` in `old_style`, replayed with the parameters of `new_style`."""
    return add_text_overlay(
        new_style, render_without_text(new_style, new_style.remap_parameters(old_style, codons))
    )


def render_with_subtree_indexes(style: Style, codons: list[int]) -> str:
    """Return the SVG of `codons`, with each element's subtree index in its `data-part` attribute."""
    return style.build_picture(annotate_subtree_indexes(style.derive(codons))).svg
