"""What the commands that work on an installation share."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.domain.errors import InvalidInput, explain

if TYPE_CHECKING:
    from app.config import Config
    from app.db.database import Database

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the database lies.  [default: data]",
)


def load_config(**options: Any) -> "Config":
    """Options that were given win over the environment."""
    from pydantic import ValidationError

    from app.config import Config

    try:
        return Config(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise InvalidInput(f"A setting is not valid. {explain(error.errors())}") from error


def open_installation(config: "Config") -> "Database":
    from sqlalchemy.exc import ArgumentError, DatabaseError

    from app.db.migrate import open_database

    try:
        return open_database(config)
    except (ArgumentError, DatabaseError, OSError) as error:
        raise InvalidInput(f"Cannot open the database: {getattr(error, 'orig', error)}") from error


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("app").setLevel(logging.INFO)
