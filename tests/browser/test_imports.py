"""Mending an import, choosing columns later, and undoing."""

import pytest
from playwright.sync_api import expect

from tests.browser.screens import (
    click,
    confirm,
    csv_file,
    find_faults,
    press,
    save,
    shown_row,
    wait_until_saved,
)
from tests.support.importing import file_labels, imported, send, undo
from tests.support.project import Project, ok, upload
from tests.support.tables import CLASSES, animals, to_csv

GOOD = animals(2600, labeled=30)[0]
LATE_CLASS = GOOD + b"Z,1,1,grey,wolf\r\n"


@pytest.mark.parametrize("place", ["/label", "", "/settings/classes"])
def test_a_fault_far_down_a_file_is_named_and_the_mended_file_taken(page, api, place):
    project = Project.create(api, LATE_CLASS, classes=CLASSES, label_column="label")
    page.goto(project.path + place)
    form = page.get_by_role("form", name="Mend the import")
    expect(form).to_contain_text('"wolf"')
    assert find_faults(page) == []
    form.get_by_label("Mended file").set_input_files(csv_file(b"other\n1\n"))
    click(form, "Read the file")
    expect(form).to_contain_text('no column "label"')

    form.get_by_label("Mended file").set_input_files(csv_file(GOOD))
    click(form, "Read the file")

    shown_row(page)
    assert project.get()["rows"] == 2600


def test_an_owner_who_waits_for_the_first_row_adds_the_late_class(page, api):
    lines = ["n,label", *(f"{n % 7},{CLASSES[n % 3] if n < 9 else ''}" for n in range(150_000))]
    content = "\n".join([*lines, "7,wolf"]).encode()
    made = ok(upload(api, content, classes=CLASSES, label_column="label")).json()
    page.goto(f"/projects/{made['id']}/label")
    page.get_by_label("Classes to add").fill("wolf\nCat")
    click(page, "Read the file")
    expect(page.locator("#classes button")).to_have_count(4)
    shown_row(page)


def test_a_failed_append_is_mended_and_then_undone(page, api):
    project = Project.create(api, animals(30, labeled=9)[0], label_column="label")
    ok(send(project, "/rows", LATE_CLASS))
    page.goto(project.path)
    page.get_by_role("link", name="Mend it").click()
    page.get_by_label("Classes to add").fill("wolf")
    click(page, "Read the file")
    expect(page.locator("#imports li").first).to_contain_text("Rows added: 2,601")
    assert find_faults(page) == []

    page.goto(project.path)
    assert "2,601 rows" in confirm(page, "Undo import")
    expect(page.locator("#imports li").first).to_contain_text("Undone")
    assert "30 rows" in confirm(page, "Undo import")
    expect(page.get_by_label("Table file")).to_be_visible()


def test_columns_with_line_breaks_are_offered_and_chosen(page, api):
    content = to_csv(["our\nref", "size", "first\nguess"], [[9, 1, "cat"], [1, 2, ""], [4, 3, ""]])
    project = Project.create(api, content, classes=CLASSES)
    page.goto(f"{project.path}/settings/columns")
    page.get_by_label("Column with labels").select_option(label="first guess")
    save(page.locator("#special"))
    expect(page.locator("#column-report")).to_contain_text("Labels imported: 1.")
    expect(page.locator("#columns")).to_contain_text("The labels")

    page.get_by_role("link", name="Add data").click()
    form = page.locator("#labels")
    labels = to_csv(["note", "our\nref", "what\r\nit is"], [["a", 1, "dog"], ["b", 4, "fox"]])
    form.get_by_label("File with labels").set_input_files(csv_file(labels))
    expect(form.locator("[name=id_column] :checked")).to_contain_text("our ref (the project's")
    save(form, "Import labels")

    expect(page.locator("#imports li").first).to_contain_text("Labels imported: 2.")
    assert file_labels(project) == {1: "cat", 2: "dog", 3: "fox"}


def test_an_unsent_answer_to_a_row_that_was_undone_is_refused_in_plain_sight(page, api):
    project = Project.create(api, animals(30)[0], classes=CLASSES)
    page.goto(f"{project.path}/label")
    shown_row(page)
    page.context.set_offline(True)
    row = press(page, "1")
    ok(undo(project))
    imported(project, "/rows", animals(30, seed=1, first_id=500)[0])

    page.context.set_offline(False)

    expect(page.locator("#refused")).to_contain_text(
        f"Row {row} was not saved. An owner has undone"
    )
    expect(page.locator("#stage")).to_contain_text("A-005")
    assert project.get()["human_labels"] == 0
    click(page, "Dismiss")
    press(page, "2")
    wait_until_saved(page)
    assert project.get()["human_labels"] == 1


def test_a_correction_on_a_page_from_before_an_undo_is_refused(page, api):
    project = Project.create(api, animals(30)[0], classes=CLASSES)
    page.goto(f"{project.path}/rows")
    ok(undo(project))
    imported(project, "/rows", animals(30, seed=1)[0])
    page.locator("#change-3").click()
    click(page.locator("#verdict-3"), "dog")
    expect(page.locator("#verdict-3")).to_contain_text("An owner has undone")


def test_mending_an_append_leaves_the_label_column_alone(page, api):
    project = Project.create(api, LATE_CLASS, classes=CLASSES, label_column="label")
    page.goto(f"{project.path}/settings/classes")
    page.get_by_label("Column with labels").select_option("")
    imported(project, "/rows", animals(30, labeled=9)[0])
    ok(send(project, "/rows", LATE_CLASS))
    project.settle()

    page.get_by_label("Mended file").set_input_files(csv_file(b"other\n1\n"))
    click(page, "Read the file")

    expect(page.get_by_role("alert").filter(has_text="no column")).to_be_visible()
    assert (project.get()["label_column"], len(file_labels(project))) == ("label", 9)
    page.goto(f"{project.path}/settings/data")
    form = page.get_by_role("form", name="Mend the import")
    expect(form.get_by_role("link", name="Columns")).to_be_visible()
    expect(form.get_by_label("Column with labels")).to_have_count(0)


@pytest.mark.parametrize(("as_before", "added"), [(True, "2,601"), (False, "2,600")])
def test_the_mend_form_keeps_the_read_options_or_drops_them(page, api, as_before, added):
    project = Project.create(api, animals(30, labeled=9)[0], label_column="label")
    ok(send(project, "/rows", LATE_CLASS, read='{"every_line": true}'))
    project.settle()
    page.goto(f"{project.path}/settings/data")
    page.get_by_label("Mended file").set_input_files(csv_file(GOOD + b"\r\nTotal,,,,\r\n"))
    page.get_by_label("Keep my earlier choices").set_checked(as_before)

    click(page, "Read the file")

    expect(page.locator("#imports li").first).to_contain_text(f"Rows added: {added}.")


@pytest.mark.parametrize("read", [{}, {"header_line": 0}])
def test_a_mended_file_that_has_gained_a_header_offers_its_columns(page, api, read):
    labels = [*CLASSES * 3, *[""] * 2491]
    rows = "".join(f"2024-01-02,shop,-{n}.50,{label}\n" for n, label in enumerate(labels))
    broken = rows + "2024-01-02,x,y,-1.00,cat\n"
    project = Project.create(api, broken.encode(), label_column="column_4", read=read)
    page.goto(f"{project.path}/label")
    page.get_by_label("Mended file").set_input_files(csv_file(f"day,to,sum,label\n{rows}".encode()))
    click(page, "Read the file")
    choice = page.get_by_label("Column with labels")
    expect(choice.locator(":checked")).to_have_text("column_4 (not in this file)")

    choice.select_option("label")
    click(page, "Read the file")

    shown_row(page)
    assert (project.get()["rows"], project.get()["classes"]) == (2500, CLASSES)
