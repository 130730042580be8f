import csv

from playwright.sync_api import expect

from tests.browser.screens import (
    choose_file,
    find_faults,
    press,
    shown_row,
    sign_in,
    wait_until_saved,
)
from tests.support.server import Server
from tests.support.tables import CLASSES, animals


def test_from_the_setup_link_to_the_export(visitor, tmp_path):
    page, (content, truth) = visitor, animals(200)
    with Server(tmp_path) as server:
        page.goto(server.setup_link())
        assert find_faults(page) == []
        sign_in(page, "admin")
        page.get_by_role("link", name="New project").click()
        choose_file(page, content, "animals.csv")
        page.get_by_label("Classes, one on each line").fill("\n".join(CLASSES))
        page.locator("[value=autoasl]").check()
        page.get_by_role("button", name="Start labeling").click()

        answered = set()
        for _ in range(30):
            answered.add(press(page, str(CLASSES.index(truth[shown_row(page) - 1]) + 1)))
        assert len(answered) == 30
        wait_until_saved(page)

        page.get_by_role("link", name="Overview", exact=True).click()
        expect(page.locator("#rounds .models").first).to_contain_text("selected")
        expect(page.locator("#rounds")).to_contain_text("Lead model:")
        expect(page.get_by_text("The worker is catching up")).to_be_hidden()
        expect(page.locator("#sources tr").first).to_contain_text("Answered by a person 30 15%")
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the table").click()
        with download.value.path().open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))

        page.goto(server.setup_link())
        expect(page.get_by_text("This link is used or has expired")).to_be_visible()

    assert {n for n, row in enumerate(rows, 1) if row["rowcall_source"] == "human"} == answered
    right = [row["rowcall_label"] == label for row, label in zip(rows, truth, strict=True)]
    assert sum(right) / len(right) > 0.85
