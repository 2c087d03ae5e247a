"""Atomic replacement of a file's content."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DESCRIPTOR_DIRECTORY_PATTERN = r"/dev/fd|/proc/.+/fd"


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` when the block ends without an exception.

    Symbolic links are followed, and an existing file's mode and owner are preserved. Devices, pipes and
    descriptor paths such as /dev/stdout cannot be replaced, and are appended to.
    """
    try:
        existing_stat = path.stat()
    except FileNotFoundError:
        existing_stat = None
    if existing_stat and (not stat.S_ISREG(existing_stat.st_mode) or _is_descriptor_path(path)):
        with path.open("ab") as file:
            yield file
        return
    if existing_stat and not os.access(path, os.W_OK):  # a rename would ignore the file's own permissions
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".svgarden-{os.urandom(8).hex()}.tmp")
    mode = 0o600 if existing_stat else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if existing_stat:
                _copy_permissions(existing_stat, file.fileno())
            yield file
            if existing_stat:  # the old content must survive a power failure until the new content is on disk
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


def _is_descriptor_path(path: Path) -> bool:
    while not re.fullmatch(DESCRIPTOR_DIRECTORY_PATTERN, str(path.parent.resolve())):
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return True


def _copy_permissions(existing_stat: os.stat_result, descriptor: int) -> None:
    """Only root may change the owner, and some file systems have no owners or modes."""
    for user_id, group_id in (-1, existing_stat.st_gid), (existing_stat.st_uid, -1):
        with suppress(OSError):
            os.fchown(descriptor, user_id, group_id)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(existing_stat.st_mode))
