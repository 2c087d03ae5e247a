"""The declarative base classes of all models, and the generator of row ids."""

import secrets
import time
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from ..escaped_text import EscapedText

# Named constraints can be changed by later migrations, on SQLite too.
NAMING_CONVENTION = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}


def generate_id() -> str:
    """Return a random row id of 20 hexadecimal digits."""
    return secrets.token_hex(10)


class Base(DeclarativeBase):
    """The base of every model. It maps Python annotations to SQL types."""

    metadata = MetaData(naming_convention=NAMING_CONVENTION)
    type_annotation_map: ClassVar = {
        str: Text().with_variant(EscapedText(), "postgresql"),
        float: Double,
        dict[str, Any]: JSON,
        list[int]: JSON,
        list[str]: JSON,
    }


class OwnedRow(Base):
    """A row that belongs to the user whose id is `owner`. Services access it through a `Repository`."""

    __abstract__ = True
    resource_name: ClassVar[str]  # names the row's type in error messages

    id: Mapped[str] = mapped_column(primary_key=True, default=generate_id)
    owner: Mapped[str] = mapped_column(index=True)
    created: Mapped[float] = mapped_column(default=time.time)
