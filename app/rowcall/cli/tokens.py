"""`rowcall token`."""

from pathlib import Path

import click

from rowcall.cli.installation import data_dir_option, load_config, open_installation


@click.group()
def token() -> None:
    """API tokens."""


@token.command()
@click.argument("user")
@click.option("--admin", is_flag=True, help="Let the user create projects and users.")
@data_dir_option
def create(user: str, admin: bool, data_dir: Path | None) -> None:
    """Print a new API token for USER, who is created if needed."""
    from rowcall.services.people import accounts, credentials

    with open_installation(load_config(data_dir=data_dir)).write() as session:
        holder = accounts.ensure_user(session, user, admin=admin)
        secret = credentials.create_token(session, holder.id, "From the command line")
    click.echo(secret)
