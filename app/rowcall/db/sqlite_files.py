"""The files of a SQLite installation."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from rowcall.domain.errors import Conflict

JOBS_FILE = "jobs.db"


def copy(source: Path, target: Path) -> None:
    """One moment of a database that may be in use. `target` is whole or untouched, and private."""
    handle, partial = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with closing(sqlite3.connect(source, timeout=30)) as connection:
            connection.execute("VACUUM INTO ?", [partial])
        os.fsync(handle)
        Path(partial).replace(target)
    finally:
        os.close(handle)
        Path(partial).unlink(missing_ok=True)


def require_unused(path: Path) -> None:
    """In WAL mode every open connection holds a lock, even while it is idle."""
    try:
        with closing(sqlite3.connect(path, timeout=1)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:  # Any other fault is a reason to restore, not to stop.
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Conflict(
                "Rowcall is running on this data. Stop it, and its workers, first."
            ) from error


def with_journals(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm")]
