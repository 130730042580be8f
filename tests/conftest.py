import os

import pytest

from tests.support.postgres import running_postgres
from tests.support.server import Server

# Tests run side by side, and fetch a model only where they say so.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("ROWCALL_DOWNLOAD_MODELS", "false")


@pytest.fixture(scope="session")
def new_postgres():
    with running_postgres() as new_database:
        yield new_database


@pytest.fixture(scope="session")
def on_sqlite(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("sqlite")) as running:
        yield running


@pytest.fixture(scope="session")
def on_postgres(tmp_path_factory, new_postgres):
    with Server(tmp_path_factory.mktemp("postgres"), database_url=new_postgres()) as running:
        yield running


@pytest.fixture
def server(on_sqlite):
    """A web process and a worker, shared by the tests that neither stop nor break them."""
    return on_sqlite


@pytest.fixture
def owner(server):
    with server.client("owner", admin=True) as api:
        yield api


def pytest_make_parametrize_id(val, argname):
    """A packed file holds the time, and parallel workers must agree on the tests' names."""
    return argname if isinstance(val, bytes) else None
