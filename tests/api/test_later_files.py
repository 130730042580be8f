"""Next month's file fits a project, however last month's was read."""

import json

import pytest

from tests.support.importing import file_labels, imported, send
from tests.support.project import Project, refusal

CLASSES = ["fixed", "spare"]


def month(number, line="{day},-{at}.50,Shop {at}"):
    days = ((at, f"2024-0{number}-{at:02}") for at in range(1, 13))
    return "".join(line.format(day=day, at=at, id=number * 100 + at) + "\n" for at, day in days)


def as_records(names, content):
    """JSON keeps names and cells just as an older reader left them."""
    rows = (dict(zip(names, line.split(","), strict=True)) for line in content.splitlines())
    return "".join(json.dumps(row) + "\n" for row in rows)


def cells_of(project, row):
    return list(project.export(raw=True)[row - 1].values())[:-3]


@pytest.mark.parametrize("read", [{}, {"header_line": 1}], ids=["today", "as 0.1.0 did"])
def test_files_without_a_header_are_matched_by_place(owner, read):
    project = Project.create(owner, month(1), classes=CLASSES, read=read)
    rows = project.get()["rows"]

    assert imported(project, "/rows", month(2))["counts"]["added_rows"] == 12
    assert cells_of(project, rows + 1) == ["2024-02-01", "-1.50", "Shop 1"]
    assert "no column" in refusal(send(project, "/rows", "Day,Sum,Party\n" + month(3)), 422)
    swapped = send(project, "/rows", month(4, "{day},Shop {at},-{at}.50"))
    assert 'column 2 holds "Shop 1"' in refusal(swapped, 422)
    assert "the file has 2" in refusal(send(project, "/rows", month(4, "{day},{at}.50")), 422)


def test_a_list_keeps_a_first_line_that_could_pass_for_a_name(owner):
    project = Project.create(owner, "It came late\nThe lid was loose\n", classes=CLASSES)

    imported(project, "/rows", "Great\nIt works as it should\nI like the colour\n")

    assert (project.get()["rows"], cells_of(project, 3)) == (5, ["Great"])


def test_a_header_that_could_pass_for_a_row_stays_the_header(owner):
    lines = "Our guests said\nIt came late\nThe lid was loose\n"
    project = Project.create(owner, lines, classes=CLASSES, read={"header_line": 1})

    imported(project, "/rows", "Our guests said\nIt works as it should\nI like the colour\n")

    assert (project.get()["rows"], cells_of(project, 3)) == (4, ["It works as it should"])


def test_names_and_ids_that_were_stored_as_formulas_still_match(owner):
    names, line = ['="Ref"', '="Party"', "Sum"], '="0{id}",="Shop",{at}.50'
    project = Project.create(
        owner, as_records(names, month(1, line)), classes=CLASSES, id_column=names[0]
    )

    report = imported(project, "/rows", ",".join(names) + "\n" + month(1, line) + month(2, line))
    imported(
        project, "/labels", 'Ref,label\n="0203",spare\n', id_column="Ref", label_column="label"
    )

    assert (report["counts"]["known_rows"], report["counts"]["added_rows"]) == (12, 12)
    assert cells_of(project, 13) == ['="0201"', '="Shop"', "1.50"]
    assert file_labels(project) == {15: "spare"}


def test_names_that_were_read_in_another_code_page_still_match(owner):
    header = "Data,Suma,Gavėjas\n"
    first = (header + month(1)).encode("cp1257")
    project = Project.create(owner, first, classes=CLASSES, read={"encoding": "cp1252"})

    assert imported(project, "/rows", header + month(2))["counts"]["added_rows"] == 12
    other = send(project, "/rows", "Data,Suma,Mokėtojas\n" + month(3))
    assert "no column" in refusal(other, 422)


def test_a_column_of_lists_can_become_the_label_column(owner):
    tags = [["fixed"], [], ["spare"], ["fixed", "spare"]]
    lines = "".join(
        json.dumps({"text": f"Part {at}", "tags": t}) + "\n" for at, t in enumerate(tags)
    )
    project = Project.create(owner, lines, classes=CLASSES)

    project.request("PATCH", json={"label_column": "tags"})

    assert file_labels(project) == {1: "fixed", 3: "spare"}
    assert "left out: 1 " in project.get()["last_import"]["detail"]
