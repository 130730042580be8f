"""Backing a SQLite installation up, and bringing it back."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from rowcall.config import Config
from rowcall.db import sqlite_files
from rowcall.db.database import sqlite_path
from rowcall.db.migrate import require_known
from rowcall.domain.errors import InvalidInput


def existing_database(config: Config) -> Path:
    path = _path(config)
    if not path.is_file():
        raise InvalidInput(f"There is no Rowcall database at {path}. Check --data-dir.")
    return path


def back_up(config: Config, target: Path) -> None:
    source = existing_database(config)
    if target.resolve() in sqlite_files.with_journals(source):
        raise InvalidInput("That is the live database itself. Choose another file.")
    sqlite_files.copy(source, target)


def restore(config: Config, backup: Path) -> Path | None:
    """Return where the database that it replaces is kept, if there was one."""
    path = _path(config)
    require_known(_version_of(backup))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = path.with_name(f"before-restore-{time.time_ns()}.db") if path.exists() else None
    if kept:
        sqlite_files.require_unused(path)
    arrived = path.with_name("restoring.db")
    sqlite_files.copy(backup, arrived)
    if kept:
        for old, new in zip(*map(sqlite_files.with_journals, (path, kept)), strict=True):
            if old.exists():
                old.rename(new)
    # Jobs are derived from the data, and a stale journal would damage the new file.
    for name in (path.name, sqlite_files.JOBS_FILE):
        for stale in sqlite_files.with_journals(path.with_name(name)):
            stale.unlink(missing_ok=True)
    arrived.rename(path)
    return kept


def _path(config: Config) -> Path:
    path = sqlite_path(config)
    if path is None:
        raise InvalidInput("This works on SQLite. For PostgreSQL, use pg_dump and pg_restore.")
    return path


def _version_of(backup: Path) -> str:
    try:
        with closing(
            sqlite3.connect(f"{backup.resolve().as_uri()}?mode=ro", uri=True)
        ) as connection:
            (verdict,) = connection.execute("PRAGMA quick_check").fetchone()
            query = "SELECT version_num, (SELECT count(*) FROM row_chunks) FROM alembic_version"
            version: str = connection.execute(query).fetchone()[0]
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise InvalidInput(
            f"{backup} is not a whole Rowcall backup ({verdict}). Nothing was changed."
        )
    return version
