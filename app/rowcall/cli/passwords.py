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
    """End USER's password, sessions and tokens, and print a link that sets a new password."""
    from rowcall.services.people import accounts

    config = load_config(data_dir=data_dir)
    with open_installation(config).write() as session:
        secret = accounts.reset(session, user)
    click.echo(f"{config.url}/invitation/{secret}")
