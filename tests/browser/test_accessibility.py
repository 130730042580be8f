from playwright.sync_api import expect

from tests.browser.screens import choose_file, click, find_faults, shown_row
from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals

SETTINGS = ("", "/classes", "/columns", "/method", "/team", "/data")
REVIEW = ("disagreements", "flagged", "doubted", "team")


def test_the_pages_of_a_project(page, api, server):
    content, truth = animals(40)
    name = "A name that is far too long for the bar " * 4
    project = Project.create(api, content, name, classes=CLASSES, guidelines="Look closely.")
    colleague = project.join(server, "browser-colleague")
    project.answer(dict(enumerate(truth[:20], 1)))
    colleague.answer(dict.fromkeys(range(1, 5), "cat"))
    ok(colleague.post("/skips", row=40, note="Unclear", flag=True))
    project.settle()
    paths = [
        "/rows/1",
        "/map",
        *(f"/settings{part}" for part in SETTINGS),
        *(f"/review?part={part}" for part in REVIEW),
    ]
    faults = []
    for path in ["/", *(project.path + path for path in paths)]:
        assert page.goto(path).ok
        faults += find_faults(page)

    page.goto(f"{project.path}/rows?search=A-0000")
    page.click("#change-1")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    faults += find_faults(page)
    page.goto(f"{project.path}/label")
    shown_row(page)
    faults += find_faults(page)
    page.goto(project.path)
    faults += find_faults(page)
    click(page, "Export")
    assert faults + find_faults(page) == []


def test_the_other_pages(page, api):
    invitation = ok(api.post("/users", json={"name": "browser-invited"})).json()["link"]
    faults = []
    for path in ("/login", invitation, "/account", "/admin", "/no-such-page", "/projects/new"):
        page.goto(path)
        faults += find_faults(page)
    choose_file(page, animals(30)[0])
    page.get_by_text("Advanced settings of Auto", exact=True).click()
    faults += find_faults(page)
    page.goto("/docs")
    page.locator(".opblock-summary-path", has_text="/export").click()
    expect(page.locator(".responses-table")).to_be_visible()
    assert faults + find_faults(page) == []
