import pytest
from playwright.sync_api import expect

from tests.browser.screens import click, confirm
from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals

CONTENT, TRUTH = animals(200, spread=0.3)


def right(row):
    return TRUTH[row - 1]


def wrong(row):
    return CLASSES[CLASSES.index(right(row)) - 1]


@pytest.fixture
def project(api):
    return Project.create(api, CONTENT, classes=CLASSES, audit=False)


def test_opening_the_review_finds_a_slip_and_one_click_mends_it(page, project):
    project.answer({row: right(row) for row in range(1, 121)} | {7: wrong(7)})
    project.settle()
    assert page.request.get(f"{project.path}/review").ok
    assert project.get("/review")["unchecked_labels"] == 120
    assert not project.get("/review")["checking"]

    page.goto(f"{project.path}/review")
    case = page.locator(".case[data-row='7']")
    expect(case.locator(".side")).to_contain_text([wrong(7), "The model"])
    case.locator(".side", has_text="The model").click()
    expect(case).to_contain_text("Owner ruled")
    assert project.label_of(7) == (right(7), "human")


def test_disagreements_flags_and_the_team(page, project, server):
    careless = project.join(server, "browser-careless")
    project.answer({row: right(row) for row in range(1, 25)})
    careless.answer({row: wrong(row) if row <= 6 else right(row) for row in range(1, 25)})
    ok(careless.post("/skips", row=50, note="<b>Two</b> animals", flag=True))
    page.goto(project.path)
    expect(page.locator("#suggest-reask")).to_contain_text("75%")

    page.get_by_role("link", name="Review").click()
    expect(page.locator(".case")).to_have_count(6)
    page.locator(".case[data-row='1'] .side", has_text="browser-careless").click()
    expect(page.locator("#verdict-1")).to_contain_text("Owner ruled")
    expect(page.get_by_role("link", name="Disagreements")).to_have_text("Disagreements 5")
    assert project.label_of(1) == (wrong(1), "human")

    page.get_by_role("link", name="Flagged").click()
    expect(page.locator(".case .notice").first).to_contain_text("<b>Two</b> animals")
    click(page.locator(".case"), "fox")
    expect(page.locator("#verdict-50")).to_contain_text("Owner ruled")
    assert project.get("/review")["flagged"]["total"] == 0

    page.get_by_role("link", name="Team").click()
    alpha = project.get("/team")["agreement"]["alpha"]
    expect(page.locator("#agreement dd")).to_have_text(["24", "75%", f"{alpha:.2f}"])
    entry = page.locator("#annotators li", has_text="browser-careless")
    confirm(entry, "Set aside")
    expect(entry.locator(".badge")).to_have_text("Set aside")
    project.settle()
    assert project.get("/review")["disagreements"]["total"] == 0
    click(entry, "Bring back")
    expect(entry.locator(".badge")).to_have_count(0)
    project.settle()
    assert project.get("/review")["disagreements"]["total"] == 5
