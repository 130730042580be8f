"""Paging through Review, and when a doubt leaves it."""

import pytest

from rowcall.db.models import AnswerKind
from rowcall.db.models import Project as ProjectRecord
from rowcall.domain.nouns import AskReason
from rowcall.services.people import accounts
from rowcall.services.stores.answer_log import Log
from rowcall.services.stores.row_history import Entry
from tests.support.project import Project, ok, refusal
from tests.support.records import store_doubts
from tests.support.tables import to_csv

LISTS = ("disagreements", "flagged", "doubted")


@pytest.fixture
def cats(owner):
    """The file calls rows 1 to 130 cats, and leaves 170 rows open."""
    content = to_csv(["size", "label"], [[n, "cat" * (n < 130)] for n in range(300)])
    settings = {"classes": ["cat", "dog"], "audit": False, "second_look": False}
    return Project.create(owner, content, label_column="label", **settings)


def doubted(project):
    return {case["row"]: case for case in project.get("/review", limit=1000)["doubted"]["items"]}


def look_again(server, project, row, label):
    with server.database.write() as session:
        log = Log(session, session.get(ProjectRecord, project.id), [row])
        user, class_id = accounts.ensure_user(session, "owner"), log.classes.id_of(label)
        log.add(Entry(row, AnswerKind.ANSWER, user.id, class_id, AskReason.SECOND_LOOK))
        log.save()


def test_every_case_of_every_list_is_on_some_page(server, cats):
    cats.answer(dict.fromkeys(range(131, 201), "cat"))
    cats.join(server, "paging").answer(dict.fromkeys(range(131, 201), "dog"))
    for row in range(201, 256):
        ok(cats.post("/skips", row=row, note=f"Note {row}", flag=True))
    cats.settle()
    store_doubts(server, cats, {row: ("cat", "dog", 0.6 + row % 3 / 10) for row in range(1, 131)})

    pages = [cats.get("/review", offset=offset, limit=60) for offset in (0, 60, 120, 180)]

    rows = {name: [c["row"] for page in pages for c in page[name]["items"]] for name in LISTS}
    assert rows["disagreements"] == list(range(131, 201))
    assert rows["flagged"] == list(range(201, 256))
    assert rows["doubted"] == sorted(range(1, 131), key=lambda row: -(row % 3))
    assert [page["doubted"]["next_offset"] for page in pages] == [60, 120, None, None]
    assert pages[0]["flagged"]["items"][-1]["notes"][0]["note"] == "Note 255"
    plain = cats.get("/review")
    for name in LISTS:
        assert plain[name]["items"] == pages[0][name]["items"][:50]
        assert {page[name]["total"] for page in (plain, *pages)} == {len(rows[name])}
    for bad in ({"limit": 0}, {"limit": 1001}, {"offset": -1}):
        assert next(iter(bad)) in refusal(cats.request("GET", "/review", params=bad), 422)


def test_a_review_replaces_all_earlier_doubts_part_by_part(server, cats):
    for rows in (range(1, 131), range(20, 100, 2), range(5, 19), []):
        store_doubts(server, cats, dict.fromkeys(rows, ("cat", "dog", 0.875)), size=7)

        found = doubted(cats)
        assert {row: case["confidence"] for row, case in found.items()} == dict.fromkeys(
            rows, 0.875
        )


def test_a_doubt_stays_until_people_have_settled_its_row(server, cats):
    cats.answer(dict.fromkeys(range(131, 137), "cat"))
    cats.settle()
    found = dict.fromkeys([1, 2, 3, 4, *range(131, 137)], ("cat", "dog", 0.9))
    store_doubts(server, cats, found)
    assert doubted(cats).keys() == found.keys()

    cats.answer({2: "dog", 3: "cat"})
    ok(cats.request("PUT", "/rows/4/ruling", json={"label": "cat"}))
    look_again(server, cats, 132, "cat")
    look_again(server, cats, 133, "dog")
    look_again(server, cats, 134, "dog")
    look_again(server, cats, 134, "dog")
    cats.join(server, "agreeing").answer({135: "cat"})
    ok(cats.request("POST", "/labels", files={"file": to_csv(["row", "label"], [[136, "cat"]])}))
    cats.settle()
    store_doubts(server, cats, found)  # As the next review would.

    left = doubted(cats)
    assert list(left) == [1, 131, 133, 136]
    assert (left[1]["file_label"], left[1]["answers"], left[131]["file_label"]) == ("cat", [], None)
    assert left[133]["answers"] == [
        {"user": "owner", "label": "cat", "second_look": False},
        {"user": "owner", "label": "dog", "second_look": True},
    ]
    ok(cats.request("DELETE", "/answers/3"))
    assert 3 in doubted(cats)
