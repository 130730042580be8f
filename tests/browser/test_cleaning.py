"""Cleaning a file's labels, and following each import's rows."""

import csv

import pytest
from playwright.sync_api import expect

from tests.browser.screens import click, find_faults, sign_in
from tests.support.project import Project, ok
from tests.support.records import store_doubts
from tests.support.tables import to_csv

MARKUP = "<b>dog</b>"


def table(count):
    return to_csv(["size", "label"], [[n, [MARKUP, "cat"][n % 2]] for n in range(1, count + 1)])


@pytest.fixture
def project(api):
    """Odd rows are cats."""
    return Project.create(api, table(240), label_column="label", audit=False, second_look=False)


def download(page):
    with page.expect_download() as started:
        click(page, "Download the table")
    with started.value.path().open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_from_the_overview_to_the_corrected_rows_and_their_export(page, project):
    page.goto(project.path)
    expect(page.locator("#file-labels dd")).to_have_text(["240", "0"])
    expect(page.locator("#file-labels")).to_contain_text("not known how many are wrong")

    project.answer({1: "cat", 2: "cat", 4: "cat"})
    project.settle()

    expect(page.locator("#file-labels dd")).to_have_text(["240", "3", "2"])
    expect(page.locator("#file-labels")).to_contain_text("Nobody has checked the other 237")
    click(page, "Export")
    page.get_by_label("Only corrected rows").check()
    page.get_by_label("The file's labels.").check()
    found = [(r["size"], r["rowcall_label"], r["rowcall_file_label"]) for r in download(page)]
    assert found == [("2", "cat", MARKUP), ("4", "cat", MARKUP)]

    page.get_by_role("link", name="Show the 2 corrected rows").click()
    expect(page.locator(".grid .file-label")).to_have_text([f"The file said {MARKUP}"] * 2)
    expect(page.get_by_label("File's label")).to_have_value("true")
    assert find_faults(page) == []
    page.click("#change-2")
    click(page.locator("#verdict-2"), MARKUP)
    expect(page.locator(".grid .file-label")).to_have_count(1)


def test_a_reader_picks_an_import_that_came_while_the_page_was_open(visitor, project, new_user):
    page, name = visitor, new_user()
    ok(project.request("PUT", f"/members/{name}", json={"role": "reader"}))
    page.goto(project.path)
    sign_in(page, name)
    click(page, "Export")
    expect(page.get_by_label("Rows added by")).to_have_count(0)

    ok(project.request("POST", "/rows", files={"file": ("<i>more.csv", table(3))}))
    page.get_by_label("Rows added by").select_option("Rows 241 to 243: <i>more.csv")
    project.answer({1: "cat"})

    expect(page.locator("#file-labels dd")).to_have_text(["243", "1", "0"])
    assert [row["size"] for row in download(page)] == ["1", "2", "3"]
    click(page, "Export")
    page.get_by_label("Rows added by").select_option("Any import")
    assert len(download(page)) == 243

    page.get_by_role("link", name="Rows", exact=True).click()
    page.get_by_label("Rows added by").select_option("Rows 1 to 240: table.csv")
    click(page, "Show rows")
    page.get_by_role("link", name="Next").first.click()
    expect(page.locator("#extent")).to_contain_text("51 to 100 of 240 rows")
    page.goto(f"{project.path}/rows?import=999999")
    expect(page.locator("#problem")).to_contain_text("no import 999999")


def test_the_next_page_of_doubts_skips_none_after_rulings(page, server, project):
    rows = range(239, 0, -2)
    store_doubts(server, project, {row: ("cat", MARKUP, 0.7 + row // 50 / 20) for row in rows})
    order = sorted(rows, key=lambda row: (-(row // 50), row))
    extent, first_case = page.locator(".pager p").first, page.locator(".case").first
    page.goto(f"{project.path}/review?part=doubted&asked=true")
    expect(extent).to_have_text("1 to 50 of 120")
    expect(first_case.locator(".side")).to_contain_text(["The file", "The model"])

    for row in (order[0], order[49]):
        page.locator(f".case[data-row='{row}'] .side", has_text="The model").click()
        expect(page.locator(f"#verdict-{row}")).to_contain_text("Owner ruled")
    page.get_by_role("link", name="Next").last.click()

    expect(extent).to_have_text("49 to 98 of 118")
    expect(first_case).to_have_attribute("data-row", str(order[50]))
    page.get_by_role("link", name="Next").first.click()
    expect(extent).to_have_text("99 to 118 of 118")
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    assert find_faults(page) == []
    page.get_by_role("link", name="Previous").first.click()
    expect(extent).to_have_text("49 to 98 of 118")
    page.goto(f"{project.path}/review?part=doubted&asked=true&offset=500")
    expect(extent).to_have_text("69 to 118 of 118")


def test_the_next_page_of_flags_skips_none_after_a_ruling(page, project):
    for row in range(1, 53):
        ok(project.post("/skips", row=row, flag=True))
    page.goto(f"{project.path}/review?part=flagged&asked=true")
    page.locator(".case[data-row='3'] .side").first.click()
    expect(page.locator("#verdict-3")).to_contain_text("Owner ruled")

    page.get_by_role("link", name="Next").first.click()

    expect(page.locator(".case h2")).to_have_text(["Row 51", "Row 52"])
