"""`rowcall worker`."""

import os
import signal
import sys
import threading
from pathlib import Path

import click

from rowcall.cli.installation import data_dir_option, load_config, open_installation, start_logging
from rowcall.cli.memory import share_freed_memory


@click.command()
@data_dir_option
@click.option("--supervised", is_flag=True, hidden=True)
def worker(data_dir: Path | None, supervised: bool) -> None:
    """Run one more worker."""
    share_freed_memory()
    # A job may be cut off at any point, so there is nothing to wind down.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if supervised:
        threading.Thread(target=_end_with_parent, daemon=True).start()
    if sys.platform != "win32":
        os.nice(10)  # Annotators come first.
    # The fits are small. Spinning thread pools would only fight the other jobs and the web process.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    start_logging()
    config = load_config(data_dir=data_dir)
    os.environ["ROWCALL_DATA_DIR"] = str(config.data_dir)  # Models are looked for there.
    database = open_installation(config)

    from rowcall.tables.loading import warm_up
    from rowcall.worker.main import run

    warm_up()
    run(config, database)


def _end_with_parent() -> None:
    """`serve` holds the other end of standard input, which closes however it ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
