"""Stores the visual feature vectors of designs, and finds a user's most similar designs."""

from collections.abc import Sequence
from itertools import batched

import numpy as np

from ..db.models.designs import DesignRow
from ..db.models.preferences import DesignFeaturesRow
from ..db.repository import Repository
from ..design.style import Style
from ..errors import InputError, RenderError, unwrap_results
from ..interactive.variation import Candidate, evaluate_design
from ..picture.raster.dominant_colours import create_photo_thumbnail
from ..picture.raster.features import (
    Features,
    compute_feature_distances,
    deserialise_features,
    extract_features,
    serialise_features,
)
from . import designs
from .context import ServiceContext
from .designs import DesignEntry

BATCH_SIZE = 12  # designs whose SVGs are in memory at once
# Designs within this feature distance are duplicates, such as one design with other text or at another size.
MAX_DUPLICATE_DISTANCE = 0.03


def save_candidates(repository: Repository, style: Style, candidates: Sequence[Candidate]) -> list[DesignRow]:
    """Insert `candidates` as designs, together with their feature vectors."""
    rows = designs.save_designs(repository, style, candidates)
    for row, candidate in zip(rows, candidates, strict=True):
        repository.add(DesignFeaturesRow(id=row.id, features=serialise_features(candidate.features)))
    return rows


def load_packed_features(context: ServiceContext, design_ids: Sequence[str]) -> dict[str, bytes]:
    """Return the packed features by id, omitting designs that are missing or cannot be rendered."""
    with context.read() as repository:
        features_by_id = {row.id: row.features for row in repository.get_many(DesignFeaturesRow, design_ids)}
    features_by_id |= _backfill_features(context, [id for id in design_ids if id not in features_by_id])
    return {id: packed for id, packed in features_by_id.items() if packed}


def load_design_features(context: ServiceContext, design_id: str) -> Features:
    """Return the feature vector of `design_id`. Raise RenderError if the design cannot be rendered."""
    with context.read() as repository:
        repository.get(DesignRow, design_id)
    if not (packed := load_packed_features(context, [design_id]).get(design_id)):
        raise RenderError(f"The design {design_id!r} cannot be rendered, so it cannot be compared.")
    features: Features = deserialise_features(packed)[0]
    return features


def compute_photo_features(context: ServiceContext, content: bytes, file_name: str) -> Features:
    """Return the feature vector of the photo `content`, which a worker decodes."""
    return extract_features(context.executor.run(create_photo_thumbnail, content, file_name))


def list_similar_designs(context: ServiceContext, design_id: str, limit: int) -> list[DesignEntry]:
    """Return up to `limit` of the user's designs, nearest to `design_id` first, without near-duplicates."""
    reference = load_design_features(context, design_id)
    with context.read() as repository:
        rows = repository.query(DesignFeaturesRow).with_entities(
            DesignFeaturesRow.id, DesignFeaturesRow.features
        )
        features_by_id = {row.id: row.features for row in rows}
        all_ids = [row.id for row in repository.query(DesignRow).with_entities(DesignRow.id)]
    features_by_id |= _backfill_features(context, [id for id in all_ids if id not in features_by_id])
    renderable_ids = [id for id, packed in features_by_id.items() if packed]
    all_features = deserialise_features(b"".join(features_by_id.values()))
    result_ids, accepted_features = list[str](), reference[None]
    for index in np.argsort(compute_feature_distances(all_features, reference)):
        if len(result_ids) == limit:
            break
        if compute_feature_distances(accepted_features, all_features[index]).min() > MAX_DUPLICATE_DISTANCE:
            result_ids.append(renderable_ids[index])
            accepted_features = np.vstack([accepted_features, all_features[index]])
    with context.read() as repository:
        return [designs.build_entry(row) for row in repository.get_many(DesignRow, result_ids)]


def _backfill_features(context: ServiceContext, design_ids: list[str]) -> dict[str, bytes]:
    """Compute, store and return the packed features of `design_ids`. They are empty if rendering fails.

    Breeding stores features with each design. Fits, imports and blends get theirs here, on first use.
    """
    features_by_id = {}
    for batch_ids in batched(design_ids, BATCH_SIZE, strict=False):
        with context.read() as repository:
            rows = repository.get_many(DesignRow, batch_ids, designs.LOAD_CONTENT)
            tasks = {row.id: (designs.load_style(repository, row), designs.build_design(row)) for row in rows}
        results = dict(zip(tasks, context.executor.map(evaluate_design, tasks.values()), strict=True))
        unwrap_results([result for result in results.values() if not isinstance(result, InputError)])
        with context.write() as repository:
            # A concurrent request may have deleted a design, or stored its features.
            for row in repository.get_many(DesignRow, tasks):
                result = results[row.id]
                features_by_id[row.id] = (
                    serialise_features(result.features) if isinstance(result, Candidate) else b""
                )
                if repository.find(DesignFeaturesRow, row.id) is None:
                    repository.add(DesignFeaturesRow(id=row.id, features=features_by_id[row.id]))
    return features_by_id
