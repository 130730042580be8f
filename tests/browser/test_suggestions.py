"""Bringing another model's guesses, and seeing how good they are."""

from playwright.sync_api import expect

from tests.browser.screens import (
    choose_file,
    click,
    confirm,
    csv_file,
    find_faults,
    save,
    shown_row,
)
from tests.support.importing import change, file_labels
from tests.support.project import Project, ok
from tests.support.suggesting import sources, stored, suggest
from tests.support.tables import CLASSES, animals, to_csv


def test_a_new_project_takes_its_guesses_and_classes_from_a_column(page, api, server):
    rows = [[n % 7, CLASSES[n % 3], f"0.{n + 10}"] for n in range(60)]
    page.goto("/projects/new")
    choose_file(page, to_csv(["size", "label", "p"], rows))
    expect(page.locator("#label_column")).to_have_value("label")
    expect(page.get_by_label("Column with suggestions")).to_be_hidden()

    page.get_by_text("The file has another model's guesses").click()
    page.get_by_label("Column with their confidences").select_option("p")
    expect(page.locator("[name='kept.suggestion_confidence_column']")).to_have_value("p")
    page.get_by_label("Column with suggestions").select_option("label")

    expect(page.locator("#label_column")).to_have_value("")
    expect(page.locator("#suggested-classes")).to_contain_text("cat, dog, fox")
    assert find_faults(page) == []
    click(page, "Start labeling")
    shown_row(page)
    expect(page.locator("#stage dt")).to_have_text(["size"])
    project = Project(api, api.get("/projects").json()[0]["id"])
    assert stored(server, project, "label")[2] == ("dog", 0.11)


def test_an_open_label_screen_drops_a_column_that_becomes_the_suggestions(page, api):
    project = Project.create(api, animals(60, labeled=60)[0], classes=CLASSES)
    page.goto(f"{project.path}/label")
    expect(page.locator("#stage dt")).to_have_count(5)
    ok(change(project, suggestion_column="label"))
    page.keyboard.press("1")
    expect(page.locator("#stage dt")).to_have_count(4)


def test_a_file_of_suggestions_is_sent_and_its_source_removed(page, api, server):
    project = Project.create(api, animals(60)[0], classes=CLASSES)
    page.goto(f"{project.path}/settings/data")
    form, listed = page.locator("#suggestions"), page.locator("#suggestion-sources")
    expect(listed).to_be_hidden()
    content = b"row,guess,confidence,p\n1,cat,high,0.5\n2,<b>eel</b>,low,\n"
    form.get_by_label("File with suggestions").set_input_files(csv_file(content))
    form.get_by_label("Name of their source").fill("<i>old</i>")
    expect(form.get_by_label("Its column with labels")).to_have_value("guess")
    click(form, "Add suggestions")
    expect(form.get_by_role("alert")).to_contain_text('Data row 1 has "high"')

    form.get_by_label("Its column with confidences").select_option("p")
    save(form, "Add suggestions")

    expect(form.get_by_role("status")).to_contain_text("no class: 1 (<b>eel</b>)")
    expect(listed).to_contain_text("<i>old</i> 1 row")
    assert stored(server, project, "<i>old</i>") == {1: ("cat", 0.5)}
    assert find_faults(page) == []
    assert "1 row" in confirm(listed, "Remove")
    expect(listed).to_be_hidden()
    assert sources(project) == {}


def test_file_labels_become_suggestions_whose_record_the_overview_keeps_up(page, api):
    content, truth = animals(120, labeled=100, wrong=2)
    project = Project.create(api, content, label_column="label", audit=False)
    project.answer({row: truth[row - 1] for row in range(1, 9)})
    ok(suggest(project, "A vendor's model with quite a long name, version 2", {110: "cat"}))
    page.goto(project.path)

    assert "certificate" in confirm(page, "Turn into suggestions")

    expect(page.locator("#file-labels")).to_be_hidden()
    record = page.locator(f"#guess-source-{sources(project)['label']['id']}")
    expect(record).to_contain_text("6 of 8")
    record.get_by_text("By class").click()
    project.answer({110: "cat"})
    expect(page.locator("#guess-sources")).to_contain_text("1 of 1")
    expect(record.get_by_role("row")).to_have_count(4)
    expect(page.locator("#guess-sources")).to_contain_text("not a fair sample")
    assert find_faults(page) == []
    assert "come back" in confirm(page, "Undo import")
    page.wait_for_url("**/settings/data")
    assert len(file_labels(project)) == 92


def test_the_columns_are_chosen_in_the_settings(page, api):
    project = Project.create(api, animals(60, labeled=40)[0], classes=CLASSES)
    page.goto(f"{project.path}/settings/columns")
    page.get_by_label("Column with suggestions").select_option("label")
    save(page.locator("#special"))
    expect(page.locator("#columns")).to_contain_text("The suggestions")
    save(page.locator("#columns"))
    assert sources(project)["label"]["rows"] == 40
    assert find_faults(page) == []
