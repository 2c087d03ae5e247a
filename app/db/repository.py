"""The owner-scoped repository: one transaction's access to the rows of one user.

Services reach users' rows only through it, so none has to remember an owner condition.
"""

from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import MappingResult, Select, bindparam, delete, select
from sqlalchemy.orm import Query, Session
from sqlalchemy.orm.interfaces import ORMOption

from ..errors import NotFoundError
from ..grammar.source import GrammarSource
from . import ownership, quota, sources
from .idempotency import IdempotentRequest
from .models.accounts import CredentialRow
from .models.base import OwnedRow, generate_id
from .models.designs import DesignRow, GrammarRow, GrammarVersionRow
from .models.fits import FitFileRow, FitRow

STREAM_BATCH_SIZE = 100  # rows


class Repository:
    """Reads and writes the rows of `user_id` in `session`. Another user's row is treated as missing.

    `request` is set if the HTTP request has an Idempotency-Key.
    """

    def __init__(self, session: Session, user_id: str, request: IdempotentRequest | None = None):
        self._session = session
        self._user_id = user_id
        self._request = request

    def get[Row: OwnedRow](self, model: type[Row], id: str, *options: ORMOption) -> Row:
        """Return the row of `model` with `id`, loaded with `options`, or raise NotFoundError."""
        if (row := self.find(model, id, *options)) is None:
            raise _build_not_found_error(model, id)
        return row

    def find[Row: OwnedRow](self, model: type[Row], id: str, *options: ORMOption) -> Row | None:
        """Return the row of `model` with `id`, loaded with `options`, or None."""
        if not id.isalnum():
            return None
        row: Row | None = self._session.scalar(
            _select_by_id(model, options), {"owner": self._user_id, "id": id}
        )
        return row

    def get_many[Row: OwnedRow](
        self, model: type[Row], ids: Collection[str], *options: ORMOption
    ) -> list[Row]:
        """Return the rows of `model` in the order of `ids`, omitting missing ones."""
        # With the owner in the query, SQLite would choose the owner index and scan all of the user's rows.
        rows = self._session.scalars(_select_by_ids(model, options), {"ids": list(ids)})
        rows_by_id = {row.id: row for row in rows if row.owner == self._user_id}
        return [rows_by_id[id] for id in ids if id in rows_by_id]

    def get_all[Row: OwnedRow](self, model: type[Row]) -> list[Row]:
        """Return all of the user's rows of `model`, oldest first."""
        return list(self._session.scalars(_select_all(model), {"owner": self._user_id}))

    def query[Row: OwnedRow](self, model: type[Row], *, use_owner_index: bool = True) -> Query[Row]:
        """Return a query of the user's rows of `model`, to filter, order and run.

        Pass `use_owner_index=False` if a filter has a more selective index. SQLite has no statistics here,
        and might otherwise scan all of the user's rows.
        """
        owner = model.owner if use_owner_index else model.owner.concat("")
        return self._session.query(model).filter(owner == self._user_id)

    def add[Row: OwnedRow](self, row: Row) -> Row:
        """Make the user the owner of the new `row`, insert it at the next flush, and return it."""
        row.owner = row.owner or self._user_id
        self._check_owner(row)
        self._session.add(row)
        return row

    def delete(self, row: OwnedRow) -> None:
        """Delete `row` at the next flush."""
        self._check_owner(row)
        self._session.delete(row)

    def lock(self, row: OwnedRow) -> None:
        """Reload `row`, and lock it against other writers until the transaction ends."""
        self._check_owner(row)
        self._session.refresh(row, with_for_update=True)

    def unload(self, row: OwnedRow, *attribute_names: str) -> None:
        """Release the memory of the named attributes of `row`. They are reloaded on the next access."""
        self._session.expire(row, attribute_names)

    def flush(self) -> None:
        """Write pending changes, which also fills in the column defaults of new rows."""
        self._session.flush()

    def allocate_id(self) -> str:
        """Return the id for a new lineage, generation or fit. A retried request gets the same id.

        Call it in the write transaction, so that two concurrent requests cannot both claim one key.
        """
        if self._request is None:
            return generate_id()
        self._request.check_key(self._session)
        return self._request.row_id

    def save_shared_source(self, source: GrammarSource) -> str:
        """Store `source` in the content-addressed table that all users share, and return its digest."""
        sources.save_source(self._session, source)
        return source.digest

    def load_shared_source(
        self, row: DesignRow | FitRow | GrammarRow | GrammarVersionRow, file_name: str
    ) -> GrammarSource:
        """Return the source that `row` refers to, named `file_name`. A digest alone grants no access."""
        self._check_owner(row)
        return sources.load_source(self._session, row.digest, file_name)

    def load_fit_files(self, fit: FitRow, *names: str) -> dict[str, bytes]:
        """Return the content of each file of `fit` in `names`, omitting missing ones."""
        self._check_owner(fit)
        query = select(FitFileRow).where(FitFileRow.fit_id == fit.id, FitFileRow.name.in_(names))
        return {file.name: file.content for file in self._session.scalars(query)}

    def save_fit_files(self, fit: FitRow, **contents: bytes) -> None:
        """Create or replace the files of `fit` that are named in `contents`."""
        self.delete_fit_files(fit, *contents)
        self._session.add_all(
            FitFileRow(fit_id=fit.id, name=name, content=content) for name, content in contents.items()
        )

    def delete_fit_files(self, fit: FitRow, *names: str) -> None:
        """Delete the files of `fit` in `names`."""
        self._check_owner(fit)
        self._session.execute(
            delete(FitFileRow).where(FitFileRow.fit_id == fit.id, FitFileRow.name.in_(names))
        )

    def measure_storage(self) -> int:
        """Return the size of the user's data, as the storage quota counts it."""
        return quota.measure_storage(self._session, self._user_id)

    def stream_tables(self) -> Iterator[tuple[str, MappingResult]]:
        """Yield each table's SQL name and the user's rows by SQL column name. Credentials are omitted."""
        for table, is_owned in ownership.iterate_ownership_conditions(self._user_id):
            if table.name != CredentialRow.__tablename__:
                query = select(table).where(is_owned).execution_options(yield_per=STREAM_BATCH_SIZE)
                yield table.name, self._session.execute(query).mappings()

    def erase_rows(self, model: type[OwnedRow]) -> None:
        """Delete all of the user's rows of `model`, and purge them from the database's files."""
        self.query(model).delete()
        ownership.mark_erasure(self._session)

    def erase_user_data(self) -> None:
        """Delete and purge all of the user's rows, except the account and its credentials."""
        ownership.erase_owned_rows(self._session, self._user_id, [CredentialRow.__tablename__])

    def _check_owner(self, row: OwnedRow) -> None:
        if row.owner != self._user_id:
            raise _build_not_found_error(type(row), row.id)


def _build_not_found_error(model: type[OwnedRow], id: str) -> NotFoundError:
    return NotFoundError(f"There is no {model.resource_name} {id!r:.60}.")


# The most frequent statements are cached, since building one takes longer than running it.


@lru_cache(maxsize=64)
def _select_by_id(model: type[OwnedRow], options: tuple[ORMOption, ...]) -> Select[Any]:
    return (
        select(model).where(model.owner == bindparam("owner"), model.id == bindparam("id")).options(*options)
    )


@lru_cache(maxsize=64)
def _select_by_ids(model: type[OwnedRow], options: tuple[ORMOption, ...]) -> Select[Any]:
    return select(model).where(model.id.in_(bindparam("ids", expanding=True))).options(*options)


@cache
def _select_all(model: type[OwnedRow]) -> Select[Any]:
    return select(model).where(model.owner == bindparam("owner")).order_by(model.created)
