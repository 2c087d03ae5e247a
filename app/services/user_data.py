"""Operations on all of a user's data: measuring it, exporting it as a ZIP archive, and erasing it."""

import base64
import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy.orm import undefer

from ..db.models.designs import DesignRow, GrammarRow
from ..db.models.drafts import DraftRow, DraftVersionRow
from ..db.models.fits import FitRow
from ..db.repository import STREAM_BATCH_SIZE, Repository
from ..errors import UnavailableError
from . import designs
from .archive_paths import ArchivePaths, split_extension
from .context import ServiceContext


def measure_storage(context: ServiceContext) -> int:
    """Return the size of the user's data in bytes, as the storage quota counts it."""
    with context.read() as repository:
        return repository.measure_storage()


def create_export(context: ServiceContext) -> IO[bytes]:
    """Return the ZIP archive in an anonymous temporary file, at offset 0. Closing the file deletes it."""
    try:
        with ExitStack() as cleanup:
            file = cleanup.enter_context(tempfile.TemporaryFile())
            with context.read() as repository:
                _write_archive(repository, file)
            file.seek(0)  # flushes the buffer, which can also fail
            cleanup.pop_all()
            return file
    except OSError as error:
        raise UnavailableError(
            "The export cannot be created: the disk is full, or the temporary directory is not writable. "
            "Your data is unchanged."
        ) from error


def erase_user_data(context: ServiceContext) -> None:
    """Delete all of the user's data, except the account and its credentials."""
    with context.write() as repository:
        repository.erase_user_data()
    context.caches.evict_user(context.user_id)


def _write_archive(repository: Repository, file: IO[bytes]) -> None:
    """Write the user's files, `index.json` with each file's row id, and every row as JSON lines."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        ids_by_path = {}
        for path, row_id, content in _iterate_files(repository):
            archive.writestr(path, content)
            ids_by_path[path] = row_id
        archive.writestr("index.json", json.dumps(ids_by_path, ensure_ascii=False, indent=2))

        for table_name, rows in repository.stream_tables():
            with archive.open(f"tables/{table_name}.jsonl", "w", force_zip64=True) as table_file:
                for row in rows:
                    line = json.dumps(dict(row), default=lambda data: base64.b64encode(data).decode())
                    table_file.write(f"{line}\n".encode())


def _iterate_files(repository: Repository) -> Iterator[tuple[str, str, str | bytes]]:
    """Yield each file's path, row id and content. Among rows with one name, the oldest gets no counter."""
    paths = ArchivePaths()

    # The (owner, created) index gives this order, so the database sorts no SVGs.
    design_query = repository.query(DesignRow).order_by(DesignRow.created).options(designs.LOAD_CONTENT)
    for design in design_query.yield_per(STREAM_BATCH_SIZE):
        name = design.name or f"{split_extension(design.file_name)[0]}-{design.id[:6]}"
        yield paths.allocate_path("designs", name, "svg"), design.id, designs.serialise_svg(design)

    for grammar in repository.get_all(GrammarRow):
        text = repository.load_shared_source(grammar, grammar.file_name).file.text
        yield paths.allocate_path("grammars", *split_extension(grammar.file_name)), grammar.id, text

    for fit in repository.get_all(FitRow):
        if photo := repository.load_fit_files(fit, "photo").get("photo"):
            yield paths.allocate_path("photos", split_extension(fit.name)[0], "png"), fit.id, photo

    for draft in repository.get_all(DraftRow):
        path = paths.allocate_path("drafts", *split_extension(draft.file_name))
        yield path, draft.id, draft.text
        repository.unload(draft, "text")
        directory = f"versions/{PurePosixPath(path).stem}"
        versions = (
            repository.query(DraftVersionRow, use_owner_index=False)
            .filter_by(draft_id=draft.id)
            .order_by(DraftVersionRow.created)
            .options(undefer(DraftVersionRow.text))
        )
        for number, version in enumerate(versions.yield_per(STREAM_BATCH_SIZE), 1):
            name, extension = f"{number:03} {version.label}", split_extension(version.file_name)[1]
            yield paths.allocate_path(directory, name, extension), version.id, version.text
