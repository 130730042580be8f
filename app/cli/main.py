"""The `rowcall` command."""

from typing import Any

import click

from app.cli.passwords import password
from app.cli.serve import serve
from app.cli.simulate import simulate
from app.cli.storage import backup, move_to_postgres, restore
from app.cli.tabpfn import tabpfn
from app.cli.tokens import token
from app.cli.worker import worker
from app.domain.errors import RowcallError


class _PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RowcallError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_PlainErrors,
    commands=[serve, worker, token, password, simulate, tabpfn, backup, restore, move_to_postgres],
)
@click.version_option(package_name="rowcall", prog_name="rowcall")
def main() -> None:
    """Label a table with the fewest human answers."""
