"""Connections and transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, make_url, text
from sqlalchemy.orm import Session

from rowcall.config import Config

SQLITE_FILE = "rowcall.db"
IDLE_TRANSACTION_SECONDS = 60


def database_url(config: Config) -> URL:
    if config.database_url is None:
        return URL.create("sqlite", database=str(config.data_dir.resolve() / SQLITE_FILE))
    url = make_url(config.database_url)
    return (
        url.set(drivername="postgresql+psycopg") if url.drivername.startswith("postgres") else url
    )


def sqlite_path(config: Config) -> Path | None:
    url = database_url(config)
    return Path(url.database or "").resolve() if url.get_backend_name() == "sqlite" else None


class Database:
    def __init__(self, config: Config) -> None:
        self.url = database_url(config)
        self.file = sqlite_path(config)
        self._turn: AbstractContextManager[Any] = nullcontext()
        # Parameters hold users' data, and errors end up in logs.
        self.engine = create_engine(
            self.url,
            pool_size=10,
            max_overflow=15,
            pool_pre_ping=self.file is None,
            hide_parameters=True,
        )
        if self.file is not None:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _create_private(self.file)
            event.listen(self.engine, "connect", _prepare_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            self._reader = self.engine
            # SQLite makes writers poll with growing pauses. Within a process, a lock is quicker.
            self._turn = threading.Lock()
        else:
            event.listen(self.engine, "connect", _prepare_postgres)
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
        self.writer = self.engine.execution_options(writes=True)
        self._hasty_writer = self.writer.execution_options(durable=False)

    def read(self) -> Session:
        """A session that sees one moment of the database."""
        return Session(self._reader)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Session]:
        """A transaction that is on disk when the block ends. Keep it short, and never nest it.

        One that is not `durable` does not wait for the disk, so a power cut may undo it.
        """
        writer = self.writer if durable else self._hasty_writer
        with (
            self._turn,
            Session(writer, expire_on_commit=False, info={"writes": True}) as session,
            session.begin(),
        ):
            if not durable and self.file is None:
                session.execute(text("SET LOCAL synchronous_commit = off"))
            yield session


def _create_private(path: Path) -> None:
    """SQLite would make it readable by all, and the folder may be one that existed already."""
    with suppress(FileExistsError):  # Opening and closing a file in use would drop SQLite's locks.
        path.touch(mode=0o600, exist_ok=False)


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # _begin_sqlite opens transactions, not the driver.
    for pragma in (
        "busy_timeout = 30000",
        "journal_mode = WAL",
        "foreign_keys = ON",
        "journal_size_limit = 16777216",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _prepare_postgres(connection: Any, _: object) -> None:
    # A machine that vanishes closes no socket, and its lock on a project would last for hours.
    connection.execute(f"SET idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s'")
    connection.commit()


def _begin_sqlite(connection: Connection) -> None:
    options, driver = connection.get_execution_options(), connection.connection
    driver.execute(f"PRAGMA synchronous = {'FULL' if options.get('durable', True) else 'NORMAL'}")
    # A transaction that reads and then writes fails at once if another wrote in between.
    driver.execute("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")
