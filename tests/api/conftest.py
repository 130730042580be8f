import pytest

from tests.support.project import Project
from tests.support.tables import CLASSES, animals


@pytest.fixture(params=["sqlite", "postgres"])
def server(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture
def project(owner):
    """300 rows, and no label yet."""
    return Project.create(owner, animals()[0], classes=CLASSES, audit=False)


@pytest.fixture
def learned(owner):
    """300 rows with ids, the first 40 labeled in the file."""
    content = animals(labeled=40)[0]
    return Project.create(owner, content, label_column="label", id_column="tag", audit=False)
