"""Caches belong to one application, are bounded, and drop a user's data when it is erased."""

from contextlib import closing
from dataclasses import replace

import pytest
from svgarden.db.database import Database
from svgarden.services import preferences, user_data
from svgarden.services.caches import MAX_MODEL_COUNT, PreferenceModelCache
from svgarden.services.context import ServiceContext


@pytest.fixture
def context(tmp_path):
    with closing(Database(tmp_path / "db")) as database:
        yield ServiceContext(database, None, "alice")


def test_requests_share_the_caches_of_their_application_only(context):
    preferences.get_summary(replace(context, user_id="bob"))
    assert context.caches.preference_models.get("bob") is not None
    assert ServiceContext(context.database, None).caches.preference_models.get("bob") is None


@pytest.mark.parametrize("erase", [preferences.erase_observations, user_data.erase_user_data])
def test_erasure_evicts_only_that_users_model(context, erase):
    preferences.get_summary(context)
    preferences.get_summary(replace(context, user_id="bob"))
    erase(context)
    assert context.caches.preference_models.get("alice") is None
    assert context.caches.preference_models.get("bob") is not None


def test_the_least_recently_stored_model_is_evicted():
    cache = PreferenceModelCache()
    for user_id in [*range(MAX_MODEL_COUNT), 0, MAX_MODEL_COUNT]:
        cache.put(user_id, "model")
    assert [user_id for user_id in range(MAX_MODEL_COUNT + 1) if cache.get(user_id) is None] == [1]
