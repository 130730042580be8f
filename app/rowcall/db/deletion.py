"""Deletes many records without holding the write lock for long."""

from sqlalchemy import ColumnElement, delete, select, tuple_

from rowcall.db.database import Database
from rowcall.db.models.base import Base


def delete_gently(
    database: Database, model: type[Base], *conditions: ColumnElement[bool], at_a_time: int
) -> None:
    key = model.__mapper__.primary_key
    some = select(*key).where(*conditions).limit(at_a_time)
    while True:
        with database.write() as session:
            gone = session.connection().execute(delete(model).where(tuple_(*key).in_(some)))
        if gone.rowcount < at_a_time:
            return
