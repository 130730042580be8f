import pytest

from tests.support.project import Project
from tests.support.tables import CLASSES, animals


@pytest.fixture
def project(owner):
    """300 rows, and no label yet."""
    return Project.create(owner, animals()[0], classes=CLASSES, audit=False)
