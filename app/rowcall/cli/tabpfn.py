"""`rowcall tabpfn`."""

import logging
import os
from pathlib import Path

import click

from rowcall.cli.installation import data_dir_option, load_config
from rowcall.domain.errors import Unavailable


@click.command()
@data_dir_option
def tabpfn(data_dir: Path | None) -> None:
    """Download TabPFN's weights if they are missing, and check that they run."""
    os.environ["ROWCALL_DATA_DIR"] = str(load_config(data_dir=data_dir).data_dir)

    from rowcall.learning.models import lead
    from rowcall.learning.models.tabpfn_weights import (
        TabPfnUnavailable,
        fetch_weights,
        find_weights,
    )

    fetch_weights()
    try:
        weights = find_weights()
    except TabPfnUnavailable as reason:
        raise Unavailable(str(reason)) from reason
    click.echo(f"Found {weights} ({weights.stat().st_size / 1e6:.1f} MB).")
    lead.logger.setLevel(logging.ERROR)  # The cause is given below, without a traceback.
    try:
        device = lead.check_tabpfn()
    except TabPfnUnavailable as reason:
        raise Unavailable(
            f"TabPFN cannot run with this file ({type(reason.__cause__).__name__}). Delete or "
            "replace it and run this again. If that does not help, reinstall the tabpfn extra."
        ) from reason
    click.echo(f"It loads and predicts on the {device}. Built with PriorLabs-TabPFN.")
