"""What the commands that work on an installation share."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rowcall.domain.errors import InvalidInput, explain

if TYPE_CHECKING:
    from rowcall.config import Config
    from rowcall.db.database import Database

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the database lies.  [default: data]",
)


def load_config(**options: Any) -> Config:
    """Options that were given win over the environment."""
    from pydantic import ValidationError

    from rowcall.config import Config

    try:
        return Config(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise InvalidInput(f"A setting is not valid. {explain(error.errors())}") from error


def open_installation(config: Config) -> Database:
    from rowcall.db.migrate import open_database

    with explaining_storage("open the database"):
        return open_database(config)


@contextmanager
def explaining_storage(doing: str) -> Iterator[None]:
    from sqlalchemy.exc import ArgumentError, DatabaseError

    try:
        yield
    except ImportError as error:
        raise InvalidInput(f"Cannot {doing}: {error}. Install Rowcall's postgres extra.") from error
    except (ArgumentError, DatabaseError, sqlite3.Error, OSError) as error:
        raise InvalidInput(f"Cannot {doing}: {getattr(error, 'orig', error)}") from error


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("rowcall").setLevel(logging.INFO)
