"""Keeps one worker process running beside the web process."""

import logging
import subprocess
import sys
import threading
import time
from pathlib import Path

log = logging.getLogger(__name__)


def supervise_worker(data_dir: Path) -> None:
    """The worker ends by itself when this process does."""
    threading.Thread(target=_keep_running, args=(data_dir,), daemon=True).start()


def _keep_running(data_dir: Path) -> None:
    # -P: a folder named `rowcall` in the working directory must not stand in for ours.
    command = [sys.executable, "-P", "-m", "rowcall.cli", "worker", "--supervised"]
    while True:
        with subprocess.Popen(
            [*command, f"--data-dir={data_dir}"], stdin=subprocess.PIPE
        ) as worker:
            status = worker.wait()
        time.sleep(0.5)  # After Ctrl-C this process is gone before the pause is over.
        log.warning("The worker ended with status %d; starting another", status)
