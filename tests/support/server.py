"""The real `rowcall serve`, on a free loopback port."""

import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import psutil

from rowcall.config import Config
from rowcall.db.migrate import open_database
from rowcall.services.people import accounts, credentials

ROWCALL = [sys.executable, "-m", "rowcall.cli"]


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.02)
    return result


def free_port():
    """Below those that the system hands out, or a connection could take it before its server."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Server:
    def __init__(self, folder, *options, command=ROWCALL, **settings):
        """`settings` become ROWCALL_ variables."""
        self.data_dir, self.log = folder / "data", folder / "server.log"
        self.command, self.folder = command, folder
        self.options, self.port = options, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"data_dir": self.data_dir, "download_models": False, **settings}
        self.config = Config(**settings)
        given = {f"ROWCALL_{k.upper()}": str(v) for k, v in settings.items() if v is not None}
        self.env = os.environ | given
        self.process = self._database = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        if self._database is not None:
            self._database.engine.dispose()

    def start(self):
        self.process = self.spawn("serve", "--port", str(self.port), *self.options)
        wait_for(self._answers, "the server")

    def spawn(self, *arguments):
        with self.log.open("a") as log:
            output = {"stdout": log, "stderr": log}
            return subprocess.Popen(**self._call(arguments), **output, start_new_session=True)

    def run(self, *arguments):
        return subprocess.run(**self._call(arguments), capture_output=True, text=True)

    def _call(self, arguments):
        return {"args": [*self.command, *arguments], "env": self.env, "cwd": self.folder}

    def kill(self):
        """kill -9 of the web process and its worker."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def worker(self):
        """The web process has other children, which read files."""

        def find():
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.NoSuchProcess):
                    if "--supervised" in child.cmdline():
                        return child
            return None

        return wait_for(find, "a worker process")

    @property
    def database(self):
        self._database = self._database or open_database(self.config)
        return self._database

    def setup_link(self):
        return re.findall(r"http://\S+/setup/\S+", self.log.read_text())[-1]

    def client(self, name, *, admin=False):
        with self.database.write() as session:
            user = accounts.ensure_user(session, name, admin=admin)
            token = credentials.create_token(session, user.id, "test")
        return self.client_with(token)

    def client_with(self, token):
        return httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=120,
            verify=False,  # Plain HTTP; this only spares loading the certificates.
            trust_env=False,
        )

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", verify=False, trust_env=False).is_success
        return False
