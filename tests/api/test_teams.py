import csv
import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from rowcall.db.models import QueueRow
from rowcall.db.models.labeling import SKIPPED_RANK
from rowcall.services.labeling.team import krippendorff_alpha
from tests.support.project import Project, ok
from tests.support.server import wait_for
from tests.support.tables import CLASSES, animals

CONTENT, TRUTH = animals(spread=0.4)


def wrong(row):
    return CLASSES[(CLASSES.index(TRUTH[row - 1]) + 1) % 3]


def right(rows):
    return {row: TRUTH[row - 1] for row in rows}


def create(owner, **settings):
    return Project.create(owner, CONTENT, classes=CLASSES, audit=False, **settings)


def test_fifty_annotators_never_share_a_row_or_run_dry(server, owner):
    content, truth = animals(2000)
    project = Project.create(owner, content, classes=CLASSES, audit=False)
    team = [project.join(server, f"crowd{n}") for n in range(50)]

    def work(annotator):
        done = []
        while len(done) < 6:
            rows = wait_for(lambda: annotator.lease(3), "rows")
            for _ in ("sent", "sent again"):
                annotator.answer({row: truth[row - 1] for row in rows})
            done += rows
        return done

    with ThreadPoolExecutor(50) as pool:
        handed_out = Counter(row for rows in pool.map(work, team) for row in rows)

    # A round that ends in time may ask for a second look at a row that has its answer.
    log = csv.DictReader(io.StringIO(project.request("GET", "/answers").text))
    looks = Counter(int(each["row"]) for each in log if each["asked_for"] == "second_look")
    assert handed_out - looks == Counter(set(handed_out))
    assert project.settle()["human_labels"] == len(handed_out)
    assert all(len(annotator.lease(5)) == 5 for annotator in team)


def test_overlap_sends_its_share_to_a_second_person_blind(server, owner):
    project = create(owner, overlap=0.5, show_guess=True, second_look=False)
    colleague = project.join(server, "second")
    first = [row for _ in range(5) for row in project.work(20, TRUTH)]
    project.answer({row: wrong(row) for row in first[:10]})  # A change is no second opinion.
    assert len(set(first)) == 100
    project.settle()

    leased = ok(colleague.post("/queue", count=100)).json()["rows"]

    again = [item for item in leased if item["row"] in first]
    assert 35 <= len(again) <= 65
    assert not any(item["guess"] for item in again)
    assert all(item["guess"] in CLASSES for item in leased if item not in again)
    colleague.answer(right(item["row"] for item in again))
    disagreed = sum(item["row"] in first[:10] for item in again)
    team = project.get("/team")
    assert team["agreement"]["share"] == pytest.approx(1 - disagreed / len(again))
    assert sum(each["rows"] for each in team["agreement"]["confusions"]) == disagreed > 0
    assert [(a["user"], a["rows"]) for a in team["annotators"]] == [
        ("owner", 100),
        ("second", len(again)),
    ]
    project.settle()
    assert not set(colleague.lease(10) + project.lease(10)) & set(first)


def test_the_guess_is_hidden_by_default(learned):
    assert not any(item["guess"] for item in ok(learned.post("/queue", count=5)).json()["rows"])


def test_an_undone_answer_needs_no_second_opinion(server, owner):
    project = create(owner, overlap=1)
    (row,) = project.work(1, TRUTH)

    ok(project.request("DELETE", f"/answers/{row}"))

    assert row not in project.join(server, "second").lease(5)
    assert project.lease(1) == [row]


@pytest.mark.parametrize(
    "steps", ["answer undo skip", "skip undo skip", "answer undo skip undo skip"]
)
def test_a_second_opinion_that_is_taken_back_goes_to_a_third_person(server, owner, steps):
    project = create(owner, overlap=1)
    second, third = project.join(server, "second"), project.join(server, "third")
    (row,) = project.work(1, TRUTH)
    assert second.lease(1) == [row]

    for step in steps.split():
        if step == "answer":
            second.answer(right([row]))
        elif step == "undo":
            ok(second.request("DELETE", f"/answers/{row}"))
        else:
            ok(second.post("/skips", row=row))

    assert row not in project.lease(5)
    assert third.lease(1) == [row]


def test_a_second_opinion_stays_blind_and_wanted_after_an_undo(server, owner):
    project = create(owner, show_guess=True)
    second = project.join(server, "second")
    project.work(20, TRUTH)
    ok(project.request("PATCH", json={"overlap": 1}))
    (row,) = project.work(1, TRUTH)
    second.work(1, TRUTH)

    ok(second.request("DELETE", f"/answers/{row}"))

    (item,) = ok(second.post("/queue", count=1)).json()["rows"]
    assert (item["row"], item["guess"]) == (row, None)
    ok(second.request("DELETE", "/queue"))
    assert second.lease(1) == [row]


def test_a_row_that_two_have_answered_goes_back_to_neither(server, owner):
    project = create(owner, overlap=1)
    second = project.join(server, "second")
    (row,) = project.work(1, TRUTH)
    assert second.work(1, TRUTH) == [row]

    ok(project.request("DELETE", f"/answers/{row}"))
    ok(project.post("/skips", row=row))

    assert row not in second.lease(5)


def test_confirming_an_answer_settles_a_row_that_came_back(server, owner):
    project = create(owner)
    (row,) = project.work(1, TRUTH)
    with server.database.write() as session:  # As release 0.1.0 could leave it.
        session.add(QueueRow(project_id=project.id, row=row, rank=SKIPPED_RANK, reason="start"))

    assert project.work(1, TRUTH) == [row]

    assert row not in project.lease(5)


def test_a_conflict_goes_to_the_reliable_side_and_is_listed_until_a_ruling(server, owner):
    project = create(owner)
    careless = project.join(server, "careless")
    careless.answer({row: wrong(row) for row in range(1, 11)})
    project.answer(right(range(1, 101)))

    project.settle()

    assert [item["label"] for item in project.labels()[:10]] == TRUTH[:10]
    listed = project.get("/review")["disagreements"]
    assert listed["total"] == 10
    assert listed["items"][0]["answers"] == [
        {"user": "careless", "label": wrong(1), "second_look": False},
        {"user": "owner", "label": TRUTH[0], "second_look": False},
    ]
    ok(project.request("PUT", "/rows/1/ruling", json={"label": wrong(1)}))
    project.settle()
    assert project.get("/review")["disagreements"]["total"] == 9
    assert project.label_of(1) == (wrong(1), "human")


def test_answers_can_be_set_aside_and_brought_back(server, owner):
    project = create(owner)
    vandal = project.join(server, "careless")
    project.answer(right(range(1, 31)))
    vandal.answer({row: wrong(row) for row in range(31, 151)})
    assert project.accuracy(TRUTH) < 0.5

    ok(project.request("PUT", "/members/careless/set-aside"))

    assert project.accuracy(TRUTH) > 0.95
    assert (project.get()["human_labels"], vandal.lease(1)) == (30, [])
    ok(vandal.request("DELETE", "/answers/150"))
    ok(project.request("DELETE", "/members/careless/set-aside"))
    assert project.settle()["human_labels"] == 149
    assert project.label_of(31) == (wrong(31), "human")


def test_review_lists_flags_and_doubts(owner):
    project = create(owner)
    project.answer(right(range(1, 121)) | {5: wrong(5)})
    ok(project.post("/skips", row=200, note="Two animals", flag=True))

    ok(project.post("/review"))

    project.settle()
    review = project.get("/review")
    doubted = review["doubted"]["items"][0]
    assert (doubted["row"], doubted["label"], doubted["suggested"]) == (5, wrong(5), TRUTH[4])
    assert review["flagged"]["items"][0]["notes"][0]["note"] == "Two animals"
    for row in (5, 200):
        ok(project.request("PUT", f"/rows/{row}/ruling", json={"label": wrong(row)}))
    review = project.get("/review")
    assert not {5, 200} & {
        c["row"] for kind in ("doubted", "flagged") for c in review[kind]["items"]
    }


def test_imported_labels_count_as_unchecked(owner):
    content = "size,label\n" + "".join(f"{n},{'ab'[n % 2] * (n < 30)}\n" for n in range(60))
    project = Project.create(owner, content.encode(), label_column="label")
    assert project.get("/review")["unchecked_labels"] == 30

    ok(project.post("/review"))
    project.settle()
    project.answer({50: "b"})

    assert project.get("/review")["unchecked_labels"] == 1


@pytest.mark.parametrize("alone", [True, False])
def test_a_doubted_answer_is_asked_again_until_two_answers_agree(server, owner, alone):
    project = create(owner, reask=True)
    checker = project if alone else project.join(server, "second")
    project.answer(right(range(1, 121)) | {5: wrong(5)})
    project.settle()

    assert (5 in project.lease(5)) == alone
    assert 5 in checker.lease(5)
    checker.answer({5: TRUTH[4]})
    project.settle()
    assert 5 in project.lease(10)
    project.answer({5: TRUTH[4]})

    project.settle()
    assert project.label_of(5) == (TRUTH[4], "human")
    assert 5 not in checker.lease(20)


def test_alpha_on_worked_cases():
    assert krippendorff_alpha([[1, 1], [2, 2]]) == 1
    # 8 values, 4 of each; 2 disagreeing pairs: 1 - 7 * 2 / 32.
    assert krippendorff_alpha([[1, 1], [2, 2, 2], [1, 1, 2]]) == pytest.approx(0.5625)
    assert krippendorff_alpha([[1, 1], [1, 1]]) is None
