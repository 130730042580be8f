"""`rowcall password`."""

from pathlib import Path

import click

from rowcall.cli.installation import data_dir_option, load_config, open_installation


@click.group()
def password() -> None:
    """Users' passwords."""


@password.command()
@click.argument("user")
@data_dir_option
def reset(user: str, data_dir: Path | None) -> None:
    """Print a one-time link at which USER chooses a new password."""
    from rowcall.services.people import accounts

    config = load_config(data_dir=data_dir)
    with open_installation(config).write() as session:
        secret = accounts.invite(session, accounts.get_user(session, user))
    click.echo(f"{config.url}/invitation/{secret}")
