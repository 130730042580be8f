"""What the real hub client sends, as a stand-in for the hub sees it."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rowcall.learning.models.tabpfn_weights import FILE_NAME, REPOSITORY

FETCH = "from rowcall.learning.models.tabpfn_weights import fetch_weights; print(fetch_weights())"
EMBED = """
from rowcall.learning.features.text_models import ENGLISH, Unavailable
try:
    ENGLISH.embed(["a private text"])
except Unavailable as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers))
        if self.server.status:  # Otherwise it hangs up.
            self.send_response(self.server.status)
            self.end_headers()

    do_GET = do_POST = do_HEAD


@pytest.fixture
def run_against_hub(tmp_path, pytestconfig):
    def run(script, status):
        (tmp_path / "token").write_text("hf_saved_login")
        with HTTPServer(("127.0.0.1", 0), Hub) as hub:
            hub.requests, hub.status = [], status
            threading.Thread(target=hub.serve_forever, daemon=True).start()
            env = {name: os.environ[name] for name in ("PATH", "OMP_NUM_THREADS")} | {
                "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
                "HF_HOME": str(tmp_path),
                "ROWCALL_DATA_DIR": str(tmp_path),
            }
            command = [sys.executable, "-c", script]
            printed = subprocess.check_output(command, env=env, cwd=pytestconfig.rootpath)
            hub.shutdown()
        return printed.decode(), hub.requests

    return run


def test_a_download_asks_for_its_file_alone_and_sends_no_login(run_against_hub):
    printed, requests = run_against_hub(FETCH, status=403)
    assert "answered 403" in printed
    ((path, headers),) = requests
    assert path == f"/{REPOSITORY}/resolve/main/{FILE_NAME}"
    assert "authorization" not in headers
    assert "torch" not in headers["user-agent"]


def test_the_text_model_tries_once_when_the_hub_does_not_answer(run_against_hub):
    printed, requests = run_against_hub(EMBED, status=None)
    assert "could not be loaded" in printed
    assert [path.rpartition("/")[2] for path, _ in requests] == ["modules.json"]
