"""A repository reads and writes only the rows of its own user."""

from contextlib import closing

import pytest
from svgarden.db.database import Database
from svgarden.db.models.accounts import CredentialRow, ShareRow
from svgarden.db.models.base import OwnedRow
from svgarden.db.models.designs import DesignRow, GenerationRow, GrammarRow, GrammarVersionRow, LineageRow
from svgarden.db.models.drafts import DraftRow, DraftVersionRow
from svgarden.db.models.fits import FitRow
from svgarden.db.models.preferences import DesignFeaturesRow, PreferenceObservationRow, PreferenceSettingsRow
from svgarden.errors import NotFoundError
from svgarden.grammar.source import GrammarSource, SourceFile
from svgarden.services.context import ServiceContext

OWNED_MODELS = OwnedRow.__subclasses__()


def create_rows(context):
    """Insert one row of every owned model, and a fit file. Each row's id is the user's id."""
    id = context.user_id
    with context.write() as repository:
        digest = repository.save_shared_source(
            GrammarSource(SourceFile("a", f"text of {id}"), "ebnf", (), "")
        )
        source = {"file_name": "a", "digest": digest, "name": "", "width": 1, "height": 1}
        text = {"file_name": "a", "start": "", "text": ""}
        for row in [
            GrammarRow(file_name="a", digest=digest),
            GrammarVersionRow(grammar_id=id, digest=digest),
            DesignRow(parameters={}, warnings=[], caption="", codons=[], svg="", **source),
            DesignFeaturesRow(features=b""),
            ShareRow(design_id=id),
            LineageRow(name="", seed="", current_generation_id=id),
            GenerationRow(lineage_id=id, number=1, selected_ids=[], request={}),
            DraftRow(parameters={}, **text),
            DraftVersionRow(draft_id=id, label="", **text),
            PreferenceObservationRow(
                lineage_id=id, generation_id=id, selected_indexes=[], packed_features=b""
            ),
            PreferenceSettingsRow(learning_enabled=True),
            CredentialRow(credential_type="token", name="", secret_hash=id),
            fit := FitRow(options={}, **source),
        ]:
            row.id = id
            repository.add(row)
            repository.flush()
        repository.save_fit_files(fit, photo=id.encode())


def dump_tables(context):
    with context.read() as repository:
        return {name: [dict(row) for row in rows] for name, rows in repository.stream_tables()}


@pytest.fixture
def contexts(tmp_path):
    """The contexts of alice and bob. The teardown asserts that bob's rows are unchanged."""
    with closing(Database(tmp_path / "db")) as database:
        alice, bob = (ServiceContext(database, None, user_id) for user_id in ("alice", "bob"))
        create_rows(alice)
        create_rows(bob)
        expected_tables = dump_tables(bob)
        yield alice, bob
        assert dump_tables(bob) == expected_tables


def test_reads_return_only_the_users_rows(contexts):
    alice, _ = contexts
    with alice.read() as repository:
        for model in OWNED_MODELS:
            own_row = repository.get(model, "alice")
            with pytest.raises(NotFoundError):
                repository.get(model, "bob")
            assert (repository.find(model, "alice"), repository.find(model, "bob")) == (own_row, None)
            assert repository.get_many(model, ["bob", "alice"]) == repository.get_all(model) == [own_row]
            for use_owner_index in True, False:
                query = repository.query(model, use_owner_index=use_owner_index)
                assert query.filter((model.id == "bob") | (model.owner != "")).all() == [own_row]
                assert (query.count(), query.with_entities(model.id).all()) == (1, [("alice",)])


@pytest.mark.parametrize("use_owner_index", [True, False])
def test_bulk_writes_affect_only_the_users_rows(contexts, use_owner_index):
    alice, _ = contexts
    with alice.write() as repository:
        for model in OWNED_MODELS:
            assert repository.query(model, use_owner_index=use_owner_index).update({"created": 0}) == 1
        assert repository.query(DesignRow, use_owner_index=use_owner_index).delete() == 1


@pytest.mark.parametrize(
    "access_row",
    [
        pytest.param(lambda repository, fit: repository.add(fit), id="add"),
        pytest.param(lambda repository, fit: repository.delete(fit), id="delete"),
        pytest.param(lambda repository, fit: repository.lock(fit), id="lock"),
        pytest.param(lambda repository, fit: repository.load_shared_source(fit, "a"), id="load_source"),
        pytest.param(lambda repository, fit: repository.load_fit_files(fit, "photo"), id="load_files"),
        pytest.param(lambda repository, fit: repository.save_fit_files(fit, best=b""), id="save_files"),
        pytest.param(lambda repository, fit: repository.delete_fit_files(fit, "photo"), id="delete_files"),
    ],
)
def test_a_row_loaded_by_another_user_is_rejected(contexts, access_row):
    alice, bob = contexts
    with bob.read() as repository:
        bobs_fit = repository.get(FitRow, "bob")
    with alice.write() as repository, pytest.raises(NotFoundError, match="There is no fit 'bob'"):
        access_row(repository, bobs_fit)


def test_the_export_has_only_the_users_rows_under_their_sql_names(contexts):
    alice, _ = contexts
    tables = dump_tables(alice)
    assert "bob" not in repr(tables)
    assert "keys" not in tables
    assert tables["fit_files"] == [{"fit_id": "alice", "name": "photo", "content": b"alice"}]
    assert [row["text"] for row in tables["sources"]] == ["text of alice"]
    assert {"lineage", "screen", "picked", "shown"} < tables["clicks"][0].keys()


def test_erasure_deletes_only_the_users_rows(contexts):
    alice, _ = contexts
    with alice.write() as repository:
        repository.erase_rows(PreferenceObservationRow)
    assert [name for name, rows in dump_tables(alice).items() if not rows] == ["clicks", "places"]
    with alice.write() as repository:
        repository.erase_user_data()
        assert repository.measure_storage() < 100
    assert not any(dump_tables(alice).values())
