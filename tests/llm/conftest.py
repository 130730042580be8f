import pytest
from sqlalchemy import select, update

from rowcall.db.models import Job, Project
from rowcall.domain.nouns import GuessKind, Lane
from rowcall.services.stores import guesses
from rowcall.services.stores.classes import Classes
from tests.support.llm import StandIn
from tests.support.server import Server, wait_for


@pytest.fixture(scope="module")
def running_llm():
    with StandIn() as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def server(request, running_llm, tmp_path_factory):
    url = request.getfixturevalue("new_postgres")() if request.param == "postgres" else None
    with Server(tmp_path_factory.mktemp("llm"), database_url=url, **running_llm.settings) as found:
        yield found


@pytest.fixture
def llm(server, running_llm):
    """No project of an earlier test calls it."""
    yield running_llm
    with server.database.write() as session:
        session.execute(update(Project).values(archived=True))
    running_llm.reset()


@pytest.fixture
def guessed(server):
    """The LLM's guesses by row, once its job has ended."""

    def read(project):
        with server.database.read() as session:
            job = Job.project_id == project.id, Job.lane == Lane.LLM, Job.done < Job.wanted
            if session.scalar(select(Job).where(*job)):
                return None
            classes, rows = Classes(session, project.id), session.get(Project, project.id).row_count
            sources = [s for s in guesses.sources(session, project.id) if s.kind == GuessKind.LLM]
            found = (guesses.read(session, each, classes, 1, rows).tolist() for each in sources)
            return [{row: classes.names[label] for own in found for row, label, _ in own}]

    return lambda project: project.settle() and wait_for(lambda: read(project), "the LLM's job")[0]
