"""Brings a database to this version's schema."""

from sqlalchemy import Connection, inspect, text

from rowcall.config import Config
from rowcall.db import sqlite_files
from rowcall.db.database import Database
from rowcall.domain.errors import Conflict
from rowcall.paths import MIGRATIONS

_POSTGRES_LOCK = 7_260_001


def open_database(config: Config) -> Database:
    database = Database(config)
    with database.engine.connect() as connection:
        version = stored_version(connection)
    if version is not None:
        require_known(version)
    if version != known_versions()[-1]:
        if version is not None and database.file is not None:
            sqlite_files.copy(
                database.file, database.file.with_name(f"before-upgrade-{version}.db")
            )
        _upgrade(database)
    return database


def require_known(version: str) -> None:
    if version not in (known := known_versions()):
        raise Conflict(
            f"This database was written by a newer Rowcall (format {version}; this one reads up "
            f"to {known[-1]}). Upgrade Rowcall to open it. Nothing was changed."
        )


def known_versions() -> list[str]:
    """From the files' names, which spares an ordinary start the import of Alembic."""
    return sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("*_*.py"))


def stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return version


def _upgrade(database: Database) -> None:
    from alembic import command
    from alembic.config import Config as AlembicConfig

    settings = AlembicConfig()
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    # One transaction under a lock: of two processes that start together, one waits for the other.
    with database.writer.connect() as connection:
        connection.detach()  # So that its pragma does not go back to the pool.
        if database.file is not None:
            # SQLite alters a table by dropping it for a copy, which would delete its dependants.
            connection.connection.execute("PRAGMA foreign_keys = OFF")
        with connection.begin():
            if database.file is None:
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})"))
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")
            if database.file and connection.execute(text("PRAGMA foreign_key_check")).first():
                raise Conflict("The upgrade would break links in the data. Nothing was changed.")
