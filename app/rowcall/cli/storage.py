"""`rowcall backup`, `restore` and `move-to-postgres`."""

from pathlib import Path

import click

from rowcall.cli.installation import data_dir_option, explaining_storage, load_config


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_dir_option
def backup(file: Path, data_dir: Path | None) -> None:
    """Write a consistent copy of a SQLite installation, which may be running."""
    from rowcall.db import backups

    with explaining_storage("write the backup"):
        backups.back_up(load_config(data_dir=data_dir), file)
    click.echo(f"Backed up to {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_dir_option
def restore(file: Path, data_dir: Path | None) -> None:
    """Put a backup in place. Rowcall must be stopped."""
    from rowcall.db import backups

    with explaining_storage("restore the backup"):
        kept = backups.restore(load_config(data_dir=data_dir), file)
    click.echo("Restored." if kept is None else f"Restored. The old database is kept at {kept}.")


@click.command("move-to-postgres")
@click.argument("url")
@data_dir_option
def move_to_postgres(url: str, data_dir: Path | None) -> None:
    """Copy a stopped SQLite installation into the empty PostgreSQL database at URL."""
    from rowcall.db import moving

    config = load_config(data_dir=data_dir)
    if config.database_url == url:  # It has been set ahead of the move.
        config = config.model_copy(update={"database_url": None})
    with explaining_storage("move the data"):
        counts = moving.move_to_postgres(config, url)
    click.echo(
        f"Copied. Projects: {counts['projects']:,}. Users: {counts['users']:,}. "
        f"Log entries: {counts['answers']:,}. Now set ROWCALL_DATABASE_URL and start Rowcall."
    )
