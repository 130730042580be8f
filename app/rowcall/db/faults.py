"""Storage faults in plain words."""

import errno
import sqlite3

from sqlalchemy.exc import OperationalError

_POSTGRES_DISK_FULL = "53100"


def describe_fault(error: OperationalError | OSError) -> str:
    cause = error.orig if isinstance(error, OperationalError) else error
    if (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
        or getattr(cause, "errno", None) == errno.ENOSPC
    ):
        return "The server's disk is full, so this was not stored. Free some space and try again."
    return "The server could not use its database or its disk. Try again; its log has the details."
