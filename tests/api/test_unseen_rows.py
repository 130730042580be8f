"""An annotator sees only the rows that the queue gave them."""

import gzip
from pathlib import Path

import pytest
from sqlalchemy import select, update

from rowcall.db.models import Answer, Lease
from tests.api.test_teams import create, right, wrong
from tests.support.project import Project, ok
from tests.support.server import Server


@pytest.fixture
def annotator(server, project):
    return project.join(server, "curious")


def unqueued_row(project):
    queued = project.lease(100)
    ok(project.request("DELETE", "/queue"))
    return next(row for row in range(100, 300) if row not in queued)


def shown(server, person, row):
    """Whether the row's cells show among the last answers, and on a card of their own."""
    page = f"{server.url}{person.path}/label"
    paths = ("", f"/answered/{row}")
    return [f"A-{row - 1:05}" in person.api.get(page + path).text for path in paths]


def test_an_unasked_answer_is_stored_and_undone_unseen(server, project, annotator):
    row = unqueued_row(project)

    assert annotator.answer({row: "cat"}) == 1

    assert project.label_of(row) == ("cat", "human")
    assert shown(server, annotator, row) == [False, False]
    ok(annotator.request("DELETE", f"/answers/{row}"))
    assert row not in annotator.lease(1)
    assert project.get()["human_labels"] == 0


def test_a_colleagues_row_stays_unseen(server, project, annotator):
    (row,) = project.lease(1)
    project.answer({row: "cat"})

    annotator.answer({row: "dog"})

    assert shown(server, annotator, row) == [False, False]
    ok(annotator.request("DELETE", f"/answers/{row}"))
    assert row not in annotator.lease(20)


def test_an_unasked_skip_keeps_its_flag_and_queues_nothing(project, annotator):
    row = unqueued_row(project)

    ok(annotator.post("/skips", row=row, flag=True))

    assert [case["row"] for case in project.get("/review")["flagged"]["items"]] == [row]
    assert row not in project.lease(1)
    ok(annotator.request("DELETE", f"/answers/{row}"))
    assert row not in annotator.lease(1)


def test_an_unasked_skip_moves_no_row_up_the_queue(project, annotator):
    last = project.lease(20)[-1]
    ok(project.request("DELETE", "/queue"))

    ok(annotator.post("/skips", row=last))
    ok(annotator.request("DELETE", f"/answers/{last}"))

    assert last not in annotator.lease(1)


@pytest.mark.parametrize("ending", ["expired", "released"])
def test_a_given_row_can_be_seen_and_undone_after_its_lease(server, project, annotator, ending):
    row = annotator.lease(5)[-1]
    if ending == "released":
        ok(annotator.request("DELETE", "/queue"))
    else:
        with server.database.write() as session:
            session.execute(update(Lease).filter_by(project_id=project.id).values(expires_at=1))
    project.answer(dict.fromkeys(project.lease(4), "dog"))
    project.settle()

    annotator.answer({row: "cat"})

    assert shown(server, annotator, row) == [True, True]
    ok(annotator.request("DELETE", f"/answers/{row}"))
    assert annotator.lease(1) == [row]


def test_an_owner_gets_any_row_back(server, project):
    row = unqueued_row(project)
    project.answer({row: "cat"})
    assert shown(server, project, row) == [True, True]

    ok(project.request("DELETE", f"/answers/{row}"))

    assert project.lease(1) == [row]


def test_a_lone_annotator_rechecks_only_rows_that_they_were_given(server, owner):
    project = create(owner, reask=True)
    annotator = project.join(server, "curious")
    ok(project.request("PUT", "/members/owner/set-aside"))
    project.settle()
    (given,) = annotator.lease(1)
    unasked = 5 if given != 5 else 6

    annotator.answer(right(range(1, 121)) | {row: wrong(row) for row in (given, unasked)})

    project.settle()
    assert {given, unasked} <= {case["row"] for case in project.get("/review")["doubted"]["items"]}
    assert {given, unasked} & set(annotator.lease(20)) == {given}


def test_a_third_look_shows_no_row_to_someone_who_answered_it_unasked(server, owner):
    project = create(owner, reask=True)
    annotator = project.join(server, "curious")
    project.answer(right(range(6, 121)))
    annotator.answer({5: wrong(5)})
    project.settle()
    assert project.lease(1) == [5]

    project.answer(right([5]))

    project.settle()
    assert 5 not in annotator.lease(20)


def test_answers_of_the_first_release_count_as_given_if_they_were_asked(tmp_path):
    backup = Path(__file__).parents[1] / "releases/0.1.0.db.gz"
    (tmp_path / "old.db").write_bytes(gzip.decompress(backup.read_bytes()))
    server = Server(tmp_path, "--no-worker")
    assert server.run("restore", "old.db").returncode == 0
    with server:
        former_owner = Project(server.client("owner"), 3)
        heir = former_owner.join(server, "heir", "owner")
        ok(heir.request("PUT", "/members/owner", json={"role": "annotator"}))
        with server.database.read() as session:
            own = select(Answer.reason, Answer.row).filter_by(
                project_id=3, user_id=1, kind="answer"
            )
            rows = dict(session.execute(own).all())

        for reason in ("unasked", "start", "overlap"):
            ok(former_owner.request("DELETE", f"/answers/{rows[reason]}"))

            assert (rows[reason] in former_owner.lease(3)) == (reason != "unasked")


def test_an_imports_report_quotes_no_cell_to_an_annotator(server, learned):
    changed = {"tag": "A-00007", "weight": "0", "height": "0", "coat": "red"}
    ok(learned.post("/rows", rows=[changed]))
    annotator = learned.join(server, "unseen-report")

    assert "A-00007" in learned.settle()["last_import"]["detail"]
    assert "A-00007" not in ok(annotator.request("GET")).text
