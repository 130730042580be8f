from playwright.sync_api import expect

from tests.browser.screens import click
from tests.support.project import Project
from tests.support.tables import CLASSES, to_csv


def downloaded(page, button):
    with page.expect_download() as started:
        click(page, button)
    return started.value.path().read_bytes().decode()


def test_the_dialog_tells_of_the_guard_and_offers_the_exact_file(page, api):
    content = to_csv(["name", "phone"], [["Zoë", "+44 20 7946 0958"], ["José", "0117"]])
    page.goto(Project.create(api, content, classes=CLASSES).path)

    click(page, "Export")
    expect(page.locator("#export-menu")).to_contain_text("gets an apostrophe")
    guarded = downloaded(page, "Download the table")
    click(page, "Export")
    page.get_by_label("Exact cells").check()
    exact = downloaded(page, "Download the table")
    click(page, "Export")
    log = downloaded(page, "Answer log")

    assert guarded.startswith("\ufeffname,phone,")
    assert "Zoë,'+44 20 7946 0958," in guarded
    assert exact == guarded.replace("'", "")
    assert log.startswith("\ufeffrow,")
