"""A throw-away PostgreSQL server."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from tests.support.server import free_port

# PostgreSQL refuses to run as root.
_USER = "nobody" if os.geteuid() == 0 else None


def _program(name):
    debians = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = debians[-1] if debians else shutil.which(name)
    if not found:
        # CI installs it, so there its absence is a fault.
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    return found


@contextmanager
def running_postgres(*, durable=False):
    """Yields a function that makes an empty database and returns its URL."""
    port, numbers = free_port(), count(1)
    address = f"postgresql://rowcall@127.0.0.1:{port}"

    def new_database():
        name = f"test{next(numbers)}"
        command = [_program("createdb"), f"--maintenance-db={address}/postgres", name]
        subprocess.run(command, check=True)
        return f"{address}/{name}"

    with tempfile.TemporaryDirectory() as folder:
        if _USER:
            shutil.chown(folder, _USER)

        def run(name, *arguments):
            command = [_program(name), "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=_USER, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "--username=rowcall",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-sync",
            "--no-locale",
        )
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync={durable} -c max_connections=200"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
