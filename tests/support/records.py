"""Results that a worker would store, written directly so that a test can choose them."""

from sqlalchemy import delete

from rowcall.db.models import Project, Round
from rowcall.services.stores import doubts
from rowcall.services.stores.classes import Classes


def store_outlooks(server, project, outlooks):
    """In place of the project's rounds: one for each count of answers."""
    with server.database.write() as session:
        record = session.get(Project, project.id)
        session.execute(delete(Round).filter_by(project_id=project.id))
        for answers, outlook in outlooks.items():
            record.round += 1
            place = {"project_id": project.id, "number": record.round, "human_labels": answers}
            session.add(Round(**place, report={"summary": "A round."}, outlook=outlook, seconds=1))


def store_doubts(server, project, found, size=1000):
    """`found` has the doubted class, the suggested one and the confidence, by row."""
    with server.database.read() as session:
        id_of = Classes(session, project.id).id_of
    records = [(row, id_of(old), id_of(new), sure) for row, (old, new, sure) in found.items()]
    for part in doubts.in_parts(records, size):
        with server.database.write() as session:
            doubts.replace(session, project.id, part)
