import pytest
from sqlalchemy import func, select

from rowcall.db.models import Base
from rowcall.db.models import Project as ProjectRecord
from rowcall.services.stores.classes import Classes
from tests.api.test_audit import CONTENT, work_until
from tests.api.test_audit import TRUTH as AUDIT_TRUTH
from tests.support.project import Project, ok, refusal
from tests.support.server import wait_for
from tests.support.tables import CLASSES, animals

TRUTH = animals(labeled=40)[1]


def class_id(project, name):
    return next(each["id"] for each in project.get("/classes") if each["name"] == name)


def change_class(project, old_name, **changes):
    return project.request("PATCH", f"/classes/{class_id(project, old_name)}", json=changes)


def merge(project, name, into):
    return project.post(f"/classes/{class_id(project, name)}/merge", into=class_id(project, into))


def change(project, **changes):
    return project.request("PATCH", json=changes)


def test_a_new_class_can_be_answered_and_is_learned(learned):
    ok(learned.post("/classes", name="wolf", description="A large fox"))
    foxes = [row for row, label in enumerate(TRUTH, 1) if label == "fox"]

    learned.answer(dict.fromkeys(foxes[:30], "wolf"))

    assert learned.accuracy(["wolf" if label == "fox" else label for label in TRUTH]) > 0.9
    assert "already" in refusal(learned.post("/classes", name="WOLF"), 409)


def test_a_rename_shows_everywhere_at_once(learned):
    ok(change_class(learned, "cat", name="lion"))

    assert {item["label"] for item in learned.labels()} == {"lion", "dog", "fox"}
    assert "already" in refusal(change_class(learned, "dog", name="Lion"), 409)


@pytest.mark.parametrize("method", ["auto", "autoasl"])
def test_a_merge_keeps_the_answers_and_redoes_the_models_labels(learned, method):
    ok(change(learned, method=method))
    learned.answer({100: "fox"})
    learned.settle()

    ok(merge(learned, "fox", "dog"))
    learned.answer({101: "fox"})  # It was on its way.

    assert {item["label"] for item in learned.labels()} == {"cat", "dog"}
    assert learned.accuracy(["dog" if label == "fox" else label for label in TRUTH]) > 0.9
    assert learned.label_of(100) == learned.label_of(101) == ("dog", "human")
    assert learned.get()["classes"] == ["cat", "dog"]
    assert "2 to 200" in refusal(merge(learned, "dog", "cat"), 409)


def test_a_retired_classs_answers_come_back_with_it(learned):
    learned.answer({100: "fox"})

    ok(change_class(learned, "fox", retired=True))

    assert learned.settle()["human_labels"] == 0
    assert {item["label"] for item in learned.labels()} == {"cat", "dog"}
    assert "not a class" in refusal(
        learned.post("/answers", answers=[{"row": 1, "label": "fox"}]), 422
    )

    ok(change_class(learned, "fox", retired=False))

    assert learned.accuracy(TRUTH) > 0.9
    assert learned.label_of(100) == ("fox", "human")


def test_the_model_stops_learning_from_excluded_columns(learned):
    out = {"included": False}

    ok(change(learned, columns={"weight": out, "height": out, "coat": {"pinned": True}}))

    assert learned.accuracy(TRUTH) < 0.6
    assert [each["name"] for each in learned.get("/columns") if each["pinned"]] == ["coat"]
    assert "at least one" in refusal(change(learned, columns={"coat": out}), 422)
    assert '"colour"' in refusal(change(learned, columns={"colour": out}), 422)
    ok(change(learned, columns={"weight": {"included": True, "kind": "category"}}))
    assert learned.accuracy(TRUTH) < 0.6
    ok(change(learned, columns={"weight": {"kind": "number"}}))
    assert learned.accuracy(TRUTH) > 0.85


def test_switching_the_method_keeps_the_answers(learned):
    learned.answer({100: TRUTH[99]})
    assert "tau" in refusal(change(learned, method="sls2", method_settings={"tau": 3}), 422)

    ok(change(learned, method="sls2", method_settings={"starting_labels": 30}))

    assert learned.accuracy(TRUTH) > 0.9
    assert learned.labels(source="self_labeled")
    ok(change(learned, method="auto"))
    assert (learned.settle()["human_labels"], learned.get()["method_settings"]) == (1, {})


def test_a_paused_project_hands_out_nothing_but_stores_answers(project):
    (row,) = project.lease(1)
    ok(change(project, paused=True))

    assert "paused" in ok(project.post("/queue", count=1)).json()["reason"]
    assert project.answer({row: "cat"}) == 1
    ok(change(project, paused=False))
    assert project.lease(1)


def test_an_archived_project_can_be_read_but_not_changed(learned):
    ok(change(learned, archived=True))

    assert "archived" in refusal(
        learned.post("/answers", answers=[{"row": 1, "label": "cat"}]), 409
    )
    assert "archived" in refusal(change(learned, name="other"), 409)
    assert len(learned.export()) == 300
    ok(change(learned, archived=False))
    assert learned.answer({1: "cat"}) == 1


def test_deleting_needs_the_name_and_leaves_nothing(server, learned):
    learned.work(5, TRUTH)
    assert "confirm" in refusal(learned.request("DELETE"), 422)

    ok(learned.request("DELETE", "?confirm=table"))

    def records():
        with server.database.read() as session:
            return bool(session.get(ProjectRecord, learned.id)) + sum(
                session.scalar(select(func.count()).where(table.c.project_id == learned.id))
                for table in Base.metadata.tables.values()
                if "project_id" in table.c
            )

    assert learned.request("GET").status_code == 404
    wait_for(lambda: records() == 0, "the data to go")


def test_a_certificate_outlasts_a_rename_but_covers_no_new_rows_or_classes(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES)
    work_until(project, "certified")
    ok(change_class(project, "cat", name="CAT"))
    assert project.settle()["certificate"]["class_names"] == ["CAT", "dog", "fox"]

    ok(project.post("/rows", rows=[{"tag": "Z", "weight": "0", "height": "0", "coat": ""}]))
    assert project.settle()["certificate"] is None
    ok(project.request("PUT", "/rows/1501/ruling", json={"label": "cat"}))
    work_until(project, "certified")
    assert project.get()["certificate"]["rows"] == 1501

    ok(project.post("/classes", name="owl"))

    assert project.get()["certificate"] is None
    assert project.settle()["withdrawn"] == 'The class "owl" was added.'


def test_a_new_name_or_description_brings_a_round_and_undoes_nothing(server, owner):
    project = Project.create(owner, CONTENT, classes=CLASSES)

    def last_round():
        project.settle()
        with server.database.read() as session:
            return session.get_one(ProjectRecord, project.id).round

    def what_stands():
        status = project.settle()
        with server.database.read() as session:
            edition = Classes(session, project.id).edition
        reissued = dict.fromkeys(["id", "issued_at", "class_names"])
        return (
            (status["state"], status["outlook"]["audited_rows"], status["withdrawn"], edition),
            [(item["label"].lower(), item["source"]) for item in project.labels()],
            [each | reissued for each in project.get("/certificates") if each["stands"]],
        )

    def edit(old_name, **changes):
        before, earlier = what_stands(), last_round()
        ok(change_class(project, old_name, **changes))
        assert last_round() > earlier
        assert what_stands() == before

    work_until(project, "auditing")
    project.work(5, AUDIT_TRUTH)
    status = project.settle()
    assert (status["state"], status["outlook"]["audited_rows"] > 0) == ("auditing", True)
    edit("cat", description="It purrs")
    edit("cat", name="CAT")

    work_until(project, "certified")
    issued = project.get("/certificates")
    edit("dog", description="It barks")
    assert project.get("/certificates") == issued
    edit("dog", name="DOG")

    earlier = last_round()
    ok(change_class(project, "DOG", name="DOG", description="It barks"))
    assert last_round() == earlier
