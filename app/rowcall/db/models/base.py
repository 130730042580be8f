import enum
from typing import Annotated, Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, Enum, ForeignKey, Integer, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, mapped_column

Id = Annotated[int, mapped_column(primary_key=True)]
BigId = Annotated[
    int, mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
]
ProjectKey = Annotated[
    int, mapped_column(ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True)
]
ProjectRef = Annotated[int, mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))]
UserKey = Annotated[int, mapped_column(ForeignKey("users.id"), primary_key=True)]
UserRef = Annotated[int, mapped_column(ForeignKey("users.id"))]

# Without this SQLite hands out the id of a deleted record again, to be met by stale references.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
# For a table that is little more than its key, which SQLite would otherwise write twice.
STORED_BY_KEY = {"sqlite_with_rowid": False}


class Base(DeclarativeBase):
    """Times are seconds since 1970, and `row` counts from 1."""

    # Named constraints, because SQLite migrations cannot alter unnamed ones.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        dict[str, Any]: JSON(none_as_null=True),
        list[str]: JSON,
        list[int]: JSON,
        list[dict[str, Any]]: JSON,
        enum.Enum: Enum(
            enum.Enum,
            native_enum=False,
            length=20,
            values_callable=lambda members: [member.value for member in members],
        ),
    }
