"""Which of a file's labels people have checked, and which they found wrong."""

import io
import json

import pyarrow.parquet as pq
import pytest

from rowcall.db.models import LabelClass
from tests.support.project import Project, ok
from tests.support.tables import to_csv

IN_FILE = ["cat", "cat", "dog", "dog", "fox", "fox", "cat", "dog", "", ""]
WRONG = {"wrong_file_labels": True}


@pytest.fixture
def cleaned(owner):
    """Row 1 is confirmed, rows 2, 3 and 5 are corrected, and row 9 had no label."""
    content = to_csv(["size", "label"], enumerate(IN_FILE))
    project = Project.create(owner, content, label_column="label", audit=False)
    assert counts(project) == (8, 0, 0)
    project.answer({1: "cat", 2: "dog", 5: "cat", 9: "fox"})
    ok(project.request("PUT", "/rows/3/ruling", json={"label": "fox"}))
    project.settle()
    return project


def counts(project):
    found = project.get("/overview")["file_labels"]
    return found["total"], found["checked"], found["wrong"]


def corrections(project, **query):
    items = project.get("/rows", **WRONG, **query)["items"]
    return {item["row"]: (item["file_label"], item["label"]) for item in items}


def class_ids(project):
    return {each["name"]: each["id"] for each in project.get("/classes")}


def test_the_overview_rows_and_labels_agree_on_what_was_wrong(cleaned):
    assert counts(cleaned) == (8, 4, 3)
    assert corrections(cleaned) == {2: ("cat", "dog"), 3: ("dog", "fox"), 5: ("fox", "cat")}
    assert list(corrections(cleaned, label="fox")) == [3]
    assert [item["row"] for item in cleaned.labels(**WRONG)] == [2, 3, 5]
    rows = cleaned.get("/rows")["items"]
    assert [row["file_label"] or "" for row in rows] == IN_FILE
    assert [row["file_label_wrong"] for row in rows] == [False, True, True, None, True] + [None] * 5
    assert cleaned.get("/rows/2") == rows[1]
    assert sorted(cleaned.get("/rows", sort="confidence")["items"], key=lambda r: r["row"]) == rows

    ok(cleaned.request("DELETE", "/answers/2"))
    ok(cleaned.request("DELETE", "/rows/3/ruling"))

    assert (counts(cleaned), list(corrections(cleaned))) == ((8, 2, 1), [5])


def test_an_export_adds_the_files_labels_only_when_asked(cleaned):
    usual = ["size", "label", "rowcall_label", "rowcall_source", "rowcall_confidence"]
    assert list(cleaned.export()[0]) == list(cleaned.export(**WRONG)[0]) == usual

    rows = cleaned.export(file_labels=True)

    assert list(rows[0]) == [*usual, "rowcall_file_label", "rowcall_file_label_wrong"]
    assert [row["rowcall_file_label"] for row in rows] == IN_FILE
    assert [row["rowcall_file_label_wrong"] for row in rows[:4]] == ["false", "true", "true", ""]
    assert cleaned.export(file_labels=True, **WRONG) == [rows[1], rows[2], rows[4]]

    def download(format):
        query = {"format": format, "file_labels": True, "probabilities": True}
        return ok(cleaned.request("GET", "/export", params=query)).content

    typed = pq.read_table(io.BytesIO(download("parquet"))).to_pylist()
    assert [row["rowcall_file_label_wrong"] for row in typed[:4]] == [False, True, True, None]
    assert [json.loads(line) for line in download("jsonl").splitlines()] == typed
    assert download("xlsx").startswith(b"PK")


def test_a_merge_makes_a_correction_within_it_no_fault(cleaned):
    ids = class_ids(cleaned)

    ok(cleaned.post(f"/classes/{ids['cat']}/merge", into=ids["dog"]))

    cleaned.settle()
    assert counts(cleaned) == (8, 4, 2)
    assert corrections(cleaned) == {3: ("dog", "fox"), 5: ("fox", "dog")}


def test_a_merge_counts_before_the_worker_has_read_the_log_again(server, cleaned):
    ids = class_ids(cleaned)

    with server.database.write() as session:
        session.get(LabelClass, ids["cat"]).merged_into = ids["dog"]

    assert corrections(cleaned) == {3: ("dog", "fox"), 5: ("fox", "dog")}


def test_a_retired_class_is_neither_a_files_label_nor_a_check(cleaned):
    path = f"/classes/{class_ids(cleaned)['fox']}"

    ok(cleaned.request("PATCH", path, json={"retired": True}))

    assert list(corrections(cleaned)) == [2]
    cleaned.settle()
    assert (counts(cleaned), list(corrections(cleaned))) == ((6, 2, 1), [2])
    assert cleaned.get("/rows/5")["file_label"] is None
    ok(cleaned.request("PATCH", path, json={"retired": False}))
    cleaned.settle()
    assert counts(cleaned) == (8, 4, 3)


def test_a_poll_is_told_of_rows_that_are_corrected_no_longer(cleaned):
    since = cleaned.get("/labels", **WRONG)["round"]
    cleaned.answer({2: "cat", 7: "dog"})
    ok(cleaned.request("POST", "/labels", files={"file": to_csv(["row", "label"], [[5, "cat"]])}))
    cleaned.settle()

    page = cleaned.get("/labels", since=since, **WRONG)

    assert 7 in [item["row"] for item in page["items"]]
    assert {2, 5} <= set(page["removed"])
    assert 3 not in page["removed"]
