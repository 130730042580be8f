import csv
import io
import random

import pytest

from rowcall.domain.columns import ReadOptions
from rowcall.tables.reader import open_table
from rowcall.tables.writer import ExportFormat
from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, to_csv

AWKWARD = [
    "",
    " ",
    "00123",
    "NA",
    "=A1",
    "1e5",
    "-0",
    'a"b',
    "a,b;c",
    "a\nb",
    "שלום",
    "🙂",
    "9" * 25,
]


def read(content):
    with open_table(io.BytesIO(content), ReadOptions()) as reader:
        return reader.read_all()


def download(project, **params):
    return ok(project.request("GET", "/export", params=params)).content


@pytest.mark.parametrize("format", ExportFormat)
def test_any_table_survives_import_and_export_cell_for_cell(owner, format):
    rng = random.Random(format)
    header = ["first", "second name", "größe"]
    rows = [[f"r{n}", *("".join(rng.choices(AWKWARD, k=2)) for _ in "ab")] for n in range(1100)]
    project = Project.create(owner, to_csv(header, rows), classes=CLASSES, audit=False)
    project.answer({2: "dog", 3: "cat"})
    project.settle()

    content = download(project, format=format, raw=True)
    again = Project.create(owner, content, label_column="rowcall_label", audit=False)

    assert [list(row.values())[:3] for row in read(content).to_pylist()] == rows
    assert [[row[name] for name in header] for row in again.export(raw=True)] == rows
    assert again.label_of(2) == ("dog", "imported")


def test_an_export_can_be_filtered_and_carry_probabilities(learned):
    wanted = {"source": "predicted", "max_confidence": 0.95}

    rows = learned.export(probabilities=True, **wanted)

    assert [row["tag"] for row in rows] == [item["id"] for item in learned.labels(**wanted)] != []
    for row in rows:
        shares = {name: float(row[f"rowcall_p_{name}"]) for name in CLASSES}
        assert sum(shares.values()) == pytest.approx(1, abs=0.001)
        assert shares[row["rowcall_label"]] == pytest.approx(
            float(row["rowcall_confidence"]), abs=2e-4
        )


def test_a_cell_too_long_for_a_workbook_is_refused_not_cut(owner):
    content = to_csv(["note", "size"], [["word " * 8000, 1], ["short", 2]])
    project = Project.create(owner, content, classes=CLASSES, audit=False)

    assert "32,767" in refusal(project.request("GET", "/export?format=xlsx"), 422)


def test_the_log_holds_every_entry(project):
    project.answer({7: "cat"})
    ok(project.request("DELETE", "/answers/7"))
    ok(project.request("PUT", "/rows/7/ruling", json={"label": "fox"}))

    log = csv.DictReader(io.StringIO(ok(project.request("GET", "/answers")).text))

    assert [(e["row"], e["kind"], e["label"], e["user"]) for e in log] == [
        ("7", "answer", "cat", "owner"),
        ("7", "undo", "", "owner"),
        ("7", "ruling", "fox", "owner"),
    ]


@pytest.mark.parametrize("path", ["/export", "/answers"])
def test_csv_has_a_byte_order_mark_only_on_request(owner, path):
    project = Project.create(owner, to_csv(["größe", "n"], [["é", 1], ["ü", 2]]), classes=CLASSES)
    project.settle()

    plain, marked = (ok(project.request("GET", path, params=q)).content for q in ({}, {"bom": 1}))

    assert marked == b"\xef\xbb\xbf" + plain
