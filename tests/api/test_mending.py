"""An import that fails past the preview is mended, and nothing has to be entered again."""

import json

import pytest

from rowcall.services.intake import uploads
from tests.support.importing import change, imported, send, undo
from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, animals, to_csv

GOOD = animals(2600, labeled=30)[0]
LATE_CLASS, LATE_KEY = GOOD + b"Z,1,1,grey,owl\r\n", GOOD + b"A-00001,1,1,grey,\r\n"


def failed(owner, content, **settings):
    project = Project.create(owner, content, audit=False, **settings)
    assert project.get()["state"] == "failed"
    return project


def test_an_annotator_is_not_told_the_cell_that_failed_the_first_import(server, owner):
    project = failed(owner, LATE_CLASS, label_column="label", classes=CLASSES)
    annotator = project.join(server, "bystander")

    assert "owl" in project.get()["detail"]
    for reply in (annotator.request("GET"), annotator.post("/queue", count=1)):
        assert "could not be imported" in reply.text
        assert '"owl' not in reply.text


def test_the_mended_file_takes_the_place_of_the_first_with_every_entry(owner):
    entries = {"guidelines": "Look.", "method": "sls2", "label_column": "label", "id_column": "tag"}
    project = failed(
        owner,
        LATE_KEY,
        descriptions={"cat": "Purrs"},
        column_kinds={"coat": "text"},
        excluded_columns=["height"],
        **entries,
    )
    assert "no rows yet" in refusal(project.post("/rows", rows=[{"tag": "1"}]), 409)
    ok(send(project, "/rows", b"label,a\ncat,1\n"))
    assert 'no column "tag"' in project.settle()["detail"]
    ok(send(project, "/rows", LATE_KEY))
    assert "same id" in project.settle()["detail"]

    imported(project, "/rows", LATE_CLASS)

    status, columns = project.get(), {each["name"]: each for each in project.get("/columns")}
    assert (status["state"], status["rows"]) == ("labeling", 2601)
    assert entries.items() <= status.items()
    assert status["classes"] == [*CLASSES, "owl"]
    assert project.get("/classes")[0]["description"] == "Purrs"
    assert (columns["coat"]["kind"], columns["height"]["included"]) == ("text", False)


@pytest.mark.parametrize(
    ("content", "mend"),
    [
        (LATE_CLASS, lambda project: project.post("/classes", name="owl")),
        (LATE_CLASS, lambda project: change(project, label_column=None)),
        (LATE_KEY, lambda project: change(project, id_column=None)),
    ],
)
def test_the_kept_file_is_read_again_after_a_change_of_settings(server, owner, content, mend):
    project = failed(owner, content, classes=CLASSES, label_column="label", id_column="tag")
    uploads.discard_unneeded(server.database)
    assert project.get()["last_import"]["can_retry"]

    ok(mend(project))
    ok(project.post("/retry"))

    assert (project.settle()["state"], project.get()["rows"]) == ("labeling", 2601)
    assert project.get()["label_column"] or not project.get("/columns")[-1]["included"]


@pytest.mark.parametrize(
    "mend",
    [
        lambda project: project.post("/classes", name="owl"),
        lambda project: change(project, label_column=None),
    ],
)
def test_a_failed_append_is_read_again_too(server, learned, mend):
    ok(send(learned, "/rows", animals(2600, labeled=0, first_id=300)[0] + b"Z,1,1,grey,owl\r\n"))
    assert '"owl"' in learned.settle()["last_import"]["detail"]

    ok(mend(learned))
    uploads.discard_unneeded(server.database)
    ok(learned.post("/retry"))

    assert (learned.settle()["rows"], learned.get()["last_import"]["state"]) == (2901, "done")


def test_a_project_with_no_class_yet_takes_them_one_by_one(owner):
    project = failed(owner, animals(2600, labeled=0)[0], label_column="label")
    for name in CLASSES:
        ok(project.post("/classes", name=name))
    ok(project.post("/retry"))
    assert (project.settle()["rows"], project.get()["classes"]) == (2600, CLASSES)


def test_a_typo_that_the_mended_file_lacks_is_no_class(owner):
    project = failed(
        owner, LATE_KEY.replace(b"dog", b"dgo", 1), label_column="label", id_column="tag"
    )
    assert "dgo" in project.get()["classes"]
    ok(project.post("/classes", name="owl"))

    imported(project, "/rows", GOOD)

    assert project.get()["classes"] == [*CLASSES, "owl"]


def test_read_options_hold_only_where_they_still_apply(owner):
    def words(name):
        return to_csv(["word", "n"], [[name, n] for n in range(30)]).decode()

    titled = ("a,b\r\n" + words("łąka")).encode("cp1250")
    read = {"encoding": "cp1250", "header_line": 2}
    project = Project.create(owner, titled, classes=CLASSES, read=read)
    for mended in (titled, ("a,b\r\n" + words("łąka")).encode(), words("łąka").encode()):
        ok(undo(project))
        imported(project, "/rows", mended)
        assert project.get("/rows/1")["cells"] == {"word": "łąka", "n": "0"}
        assert project.get()["rows"] == 30
    ok(undo(project))
    imported(project, "/rows", titled, read=json.dumps(read))


def test_a_failed_appends_read_options_are_not_those_of_the_next_file(owner):
    project = Project.create(owner, animals(30)[0], classes=CLASSES, audit=False)
    lines = animals(2600, first_id=30)[0] + b"Z,1,1,grey,,extra,cells\r\n"
    ok(send(project, "/rows", lines, read='{"every_line": true}'))
    assert project.settle()["last_import"]["state"] == "failed"

    report = imported(project, "/rows", animals(20, first_id=30)[0] + b"\r\nTotal,,,,\r\n")

    assert report["counts"]["added_rows"] == 20
    assert "as chosen" not in report["detail"]


@pytest.mark.parametrize(("read", "rows"), [({}, 2602), ({"every_line": False}, 2601)])
def test_a_retry_keeps_an_option_and_names_it_unless_it_is_turned_off(owner, read, rows):
    content = LATE_CLASS + b"\r\nTotal,,,,\r\n"
    settings = {"classes": CLASSES, "label_column": "label", "read": {"every_line": True}}
    project = failed(owner, content, **settings)
    ok(project.post("/classes", name="owl"))

    ok(project.post("/retry", read=read))

    assert project.settle()["rows"] == rows
    assert ("footers as rows" in project.get()["last_import"]["detail"]) == (not read)


def test_the_report_names_the_classes_that_a_file_made(owner):
    lines = [
        "n,label",
        *(f"{n % 7},class {n % 20}" for n in range(2600)),
        "1,TBD",
        "2,tbd",
        "3,dgo",
    ]
    project = Project.create(owner, "\n".join(lines).encode(), label_column="label", audit=False)

    detail = project.get()["last_import"]["detail"]

    assert 'their rows: "dgo" (1), "TBD" (2), "class 0" (130)' in detail
    assert "and 10 more." in detail
