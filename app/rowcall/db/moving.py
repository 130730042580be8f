"""Copies a SQLite installation into an empty PostgreSQL database."""

from sqlalchemy import Connection, LargeBinary, Table, func, insert, select

from rowcall.config import Config
from rowcall.db import sqlite_files
from rowcall.db.backups import existing_database
from rowcall.db.migrate import open_database
from rowcall.db.models import Base, Worker
from rowcall.domain.errors import Conflict, InvalidInput

_RECORDS_A_WRITE, _BLOBS_A_WRITE = 5000, 16


def move_to_postgres(config: Config, url: str) -> dict[str, int]:
    """All or nothing, and the source stays as it is. Returns each table's record count."""
    if not url.startswith("postgres"):
        raise InvalidInput("Give a URL such as postgresql://user:password@host/database.")
    sqlite_files.require_unused(existing_database(config))
    source = open_database(config)
    target = open_database(config.model_copy(update={"database_url": url}))
    tables = [each for each in Base.metadata.sorted_tables if each is not Worker.__table__]
    with source.engine.connect() as reading, target.engine.begin() as writing:
        if any(_count(writing, table) for table in tables):
            raise Conflict("That database holds Rowcall data already. Choose an empty one.")
        for table in tables:
            copy_table(reading, writing, table)
        return {table.name: _count(writing, table) for table in tables}


def copy_table(reading: Connection, writing: Connection, table: Table) -> None:
    has_blobs = any(isinstance(column.type, LargeBinary) for column in table.columns)
    found = reading.execute(select(table)).mappings()
    for records in found.partitions(_BLOBS_A_WRITE if has_blobs else _RECORDS_A_WRITE):
        writing.execute(insert(table), [dict(each) for each in records])
    if (key := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, key.name)
        writing.execute(select(func.setval(sequence, func.max(key))))


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()
