import os

import pytest

from tests.support.server import Server

# Tests run side by side, and never fetch a model.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("ROWCALL_DOWNLOAD_MODELS", "false")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A web process and a worker, shared by the tests that neither stop nor break them."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def owner(server):
    with server.client("owner", admin=True) as api:
        yield api
