import time

from sqlalchemy import update

from rowcall.db.models import Lease
from tests.support.project import ok
from tests.support.server import wait_for


def test_open_leases_come_first_and_go_to_nobody_else(server, project):
    mine = project.lease(5)

    assert project.lease(8)[:5] == mine
    assert not set(project.join(server, "second").lease(10)) & set(project.lease(8))


def test_released_rows_go_to_the_next_person(server, project):
    mine = project.lease(5)

    ok(project.request("DELETE", "/queue"))

    assert project.join(server, "second").lease(5) == mine


def test_an_expired_lease_frees_the_row_and_its_answer_is_still_stored(server, project):
    mine = project.lease(3)
    with server.database.write() as session:
        session.execute(update(Lease).filter_by(project_id=project.id).values(expires_at=1))

    assert project.join(server, "second").lease(3) == mine
    assert project.answer({mine[0]: "cat"}) == 1


def test_a_skipped_row_goes_to_someone_else_first(server, project):
    colleague = project.join(server, "second")
    skipped = project.lease(4)[3]
    ok(project.post("/skips", row=skipped, note="Can't tell"))
    project.answer(dict.fromkeys(project.lease(3), "cat"))
    project.settle()

    assert skipped not in project.lease(20)
    assert colleague.lease(1) == [skipped]


def test_the_queue_refills_for_someone_who_skips_everything(project):
    skipped = project.lease(20)
    for row in skipped:
        ok(project.post("/skips", row=row))
    project.settle()

    again = project.lease(20)

    assert len(again) == 20
    assert not set(again) & set(skipped)


def test_a_new_class_brings_back_skipped_rows_but_not_flagged_ones(server, project):
    colleague = project.join(server, "second")
    skipped, flagged, given_up = project.lease(3)
    ok(project.post("/skips", row=skipped))
    ok(project.post("/skips", row=flagged, flag=True))
    for person in (project, colleague):
        ok(person.post("/skips", row=given_up))
    assert project.get("/review")["flagged"]["total"] == 2

    ok(project.post("/classes", name="owl"))
    project.settle()

    rows = project.lease(20)
    assert skipped in rows
    assert flagged not in rows
    assert [case["row"] for case in project.get("/review")["flagged"]["items"]] == [flagged]


def test_the_queue_grows_when_colleagues_hold_all_of_it(server, project):
    assert len(project.lease(20)) == 20
    colleague = project.join(server, "second")

    assert len(wait_for(lambda: colleague.lease(10), "more rows")) == 10


def test_undo_takes_a_skip_back(project):
    first, second = project.lease(2)
    ok(project.post("/skips", row=first))

    ok(project.request("DELETE", f"/answers/{first}"))

    assert project.lease(2) == [first, second]
    ok(project.request("DELETE", "/queue"))
    project.settle()
    assert first in project.lease(20)


def test_a_skip_that_comes_after_the_row_left_the_queue_still_counts(server, project):
    late = next(row for row in range(1, 300) if row not in project.lease(20))
    colleague = project.join(server, "second")

    ok(project.post("/skips", row=late))

    assert colleague.lease(1) == [late]


def test_answering_renews_the_other_leases(server, project):
    first, second = project.lease(2)
    soon = time.time() + 30
    with server.database.write() as session:
        session.execute(update(Lease).filter_by(project_id=project.id).values(expires_at=soon))

    project.answer({first: "cat"})

    with server.database.read() as session:
        assert session.get(Lease, (project.id, second)).expires_at > soon + 500
