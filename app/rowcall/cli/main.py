"""The `rowcall` command."""

from typing import Any

import click

from rowcall.cli.passwords import password
from rowcall.cli.serve import serve
from rowcall.cli.simulate import simulate
from rowcall.cli.storage import backup, move_to_postgres, restore
from rowcall.cli.tabpfn import tabpfn
from rowcall.cli.tokens import token
from rowcall.cli.worker import worker
from rowcall.domain.errors import RowcallError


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
