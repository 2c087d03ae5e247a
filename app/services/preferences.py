"""Records a user's selections, trains their preference model on them, and lets them disable or erase it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..db.models.designs import DesignRow
from ..db.models.preferences import PreferenceObservationRow, PreferenceSettingsRow
from ..db.repository import Repository
from ..errors import ConflictError
from ..interactive.guided_selection import PreferenceContext
from ..interactive.preference_model import PreferenceModel, PreferenceObservation
from ..interactive.preference_summary import NamedColour, summarise_preferences
from ..interactive.trait_transfer import TraitSource
from . import designs, similarity
from .context import ServiceContext

MAX_OBSERVATION_COUNT = 40  # as many as the model reads, with generations of 12 designs
# Dropping any observation forces a full retraining, so the log is truncated to this length in one step.
RETAINED_OBSERVATION_COUNT = 30
MAX_PALETTE_SOURCE_COUNT = 3  # recent lineages whose palettes are reused in a first generation


@dataclass
class PreferenceSummary:
    """What has been learned about the user.

    `picks` is the number of observations, and `trust` is the model's confidence, from 0 to 1.
    """

    learning: bool
    picks: int
    trust: float
    qualities: list[str]
    colours: list[NamedColour]


def get_summary(context: ServiceContext) -> PreferenceSummary:
    """Return a summary of the user's preference model."""
    with context.read() as repository:
        is_enabled, rows = _is_learning_enabled(repository), repository.get_all(PreferenceObservationRow)
    model = _train_model(context, rows, "")
    return PreferenceSummary(is_enabled, len(rows), round(model.confidence, 2), *summarise_preferences(model))


def set_learning_enabled(context: ServiceContext, is_enabled: bool) -> PreferenceSummary:
    """Enable or disable preference learning for the user. Stored observations are kept."""
    with context.write() as repository:
        row = repository.query(PreferenceSettingsRow).first() or repository.add(PreferenceSettingsRow())
        row.learning_enabled = is_enabled
    context.caches.prefetch.evict(context.user_id)
    return get_summary(context)


def erase_observations(context: ServiceContext) -> None:
    """Delete all of the user's observations, and the cached model."""
    with context.write() as repository:
        repository.erase_rows(PreferenceObservationRow)
    context.caches.evict_user(context.user_id)


def build_observation(
    context: ServiceContext,
    lineage_id: str,
    generation_id: str,
    displayed_ids: Sequence[str],
    selected_ids: Sequence[str],
) -> PreferenceObservationRow | None:
    """Return an unsaved observation that `selected_ids` were preferred among `displayed_ids`.

    Returns None if none or all were selected, which carries no information. `record_observation` saves it.
    """
    features_by_id = similarity.load_packed_features(context, displayed_ids) if selected_ids else {}
    displayed_ids = [design_id for design_id in displayed_ids if design_id in features_by_id]
    selected_indexes = [index for index, design_id in enumerate(displayed_ids) if design_id in selected_ids]
    if not 0 < len(selected_indexes) < len(displayed_ids):
        return None
    return PreferenceObservationRow(
        lineage_id=lineage_id,
        generation_id=generation_id,
        design_id=selected_ids[0],
        selected_indexes=selected_indexes,
        packed_features=b"".join(features_by_id[design_id] for design_id in displayed_ids),
    )


def record_observation(repository: Repository, observation: PreferenceObservationRow | None) -> None:
    """Save `observation` if learning is enabled, and delete the rows that it displaces."""
    if observation and _is_learning_enabled(repository):
        rows = repository.get_all(PreferenceObservationRow)
        retained_rows = _append_observation(rows, observation)
        for row in rows:
            if row not in retained_rows:
                repository.delete(row)
        repository.add(observation)


def build_preference_context(
    context: ServiceContext, lineage_id: str = "", observation: PreferenceObservationRow | None = None
) -> PreferenceContext | None:
    """Return the preferences for the next generation of `lineage_id`, or for a new lineage if that is empty.

    The model includes the unsaved `observation`. Returns None if learning is disabled.
    """
    with context.read() as repository:
        if not _is_learning_enabled(repository):
            return None
        rows = repository.get_all(PreferenceObservationRow)
        palette_sources = [] if lineage_id else _load_palette_sources(repository, rows)
    if not observation:
        return PreferenceContext(_train_model(context, rows, lineage_id), palette_sources)
    # `observation` may belong to a prefetch that is never used, so the cached model excludes it.
    base_model = _train_model(context, _append_observation(rows, observation)[:-1], lineage_id)
    model = PreferenceModel([*base_model.observations, _convert_row(observation)], lineage_id, base_model)
    return PreferenceContext(model, palette_sources)


def require_model(context: ServiceContext, lineage_id: str) -> PreferenceModel:
    """Return the user's model for `lineage_id`. Raise ConflictError if it is disabled or has no data."""
    if not (preference_context := build_preference_context(context, lineage_id)):
        raise ConflictError("Learning your taste is turned off. Turn it on, or give a target image.")
    if not preference_context.model.observations:
        raise ConflictError("Nothing is known of your taste yet. Pick a few designs, or give a target image.")
    return preference_context.model


def _append_observation(
    rows: list[PreferenceObservationRow], observation: PreferenceObservationRow
) -> list[PreferenceObservationRow]:
    """Return the log with `observation` last. It replaces any for the same generation, as after an undo."""
    rows = [*(row for row in rows if row.generation_id != observation.generation_id), observation]
    return rows if len(rows) <= MAX_OBSERVATION_COUNT else rows[-RETAINED_OBSERVATION_COUNT:]


def _convert_row(row: PreferenceObservationRow) -> PreferenceObservation:
    return PreferenceObservation(row.lineage_id, row.packed_features, row.selected_indexes)


def _train_model(
    context: ServiceContext, rows: list[PreferenceObservationRow], lineage_id: str
) -> PreferenceModel:
    """Train on `rows`, incrementally from the user's cached model, and cache the result."""
    cache = context.caches.preference_models
    model = PreferenceModel([_convert_row(row) for row in rows], lineage_id, cache.get(context.user_id))
    cache.put(context.user_id, model)
    return model


def _load_palette_sources(repository: Repository, rows: list[PreferenceObservationRow]) -> list[TraitSource]:
    """Return the last selected design of each of the most recent lineages in `rows`, newest first."""
    last_ids = {row.lineage_id: row.design_id for row in rows if row.design_id}
    ordered_ids = [
        row.design_id for row in rows if row.design_id and last_ids[row.lineage_id] == row.design_id
    ]
    newest_ids = list(dict.fromkeys(reversed(ordered_ids)))[:MAX_PALETTE_SOURCE_COUNT]
    design_rows = [repository.get(DesignRow, design_id) for design_id in newest_ids]
    return [TraitSource(designs.load_style(repository, row), row.codons) for row in design_rows]


def _is_learning_enabled(repository: Repository) -> bool:
    return all(row.learning_enabled for row in repository.get_all(PreferenceSettingsRow))
