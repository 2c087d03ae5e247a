"""`svgarden backup`, `restore` and `invite`: the commands that administer a server's database."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .messages import print_message


def backup(file: Annotated[Path, Argument(help="A new file.")]) -> None:
    """Copy the database to one file. Servers can keep running."""
    from ..db.backup import create_backup
    from ..db.database import Database

    with closing(Database(create=False)) as database:
        create_backup(database, file)
    print_message(f"Backed up to {file}")


def restore(
    file: Annotated[Path, Argument(help="A file that `svgarden backup` wrote.")],
    replace: Annotated[bool, Option("--replace", help="Delete the database's current content.")] = False,
) -> None:
    """Fill the database from a backup."""
    from ..db import backup

    if corrupt_directory := backup.restore_backup(file, replace):
        print_message(f"The previous database was corrupt. Its files are now in {corrupt_directory}")
    print_message(f"Restored from {file}")


def invite(
    user: Annotated[str | None, Argument(help="To set a new password for this user.")] = None,
) -> None:
    """Print a one-time link with which a user registers, or resets a lost password."""
    from ..db.database import Database
    from ..services import accounts
    from ..settings import get_settings

    with closing(Database(create=False)) as database:
        invitation = accounts.create_invitation(database, user)
        print(accounts.build_invitation_url(get_settings().public_url, invitation.secret))
