import pytest
from playwright.sync_api import expect

from rowcall.domain.columns import Column
from rowcall.domain.nouns import Lane
from rowcall.services.stores import jobs
from rowcall.web.pages.row_cards import Cell
from tests.browser.screens import choose_file, fits_the_window, shown_row, sign_in
from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals


def test_bad_uploads_and_settings_are_explained_in_place(page, api):
    page.goto("/projects/new")
    choose_file(page, b"")
    expect(page.locator("#read-problem")).to_contain_text("empty")
    expect(page.locator("#start")).to_be_disabled()

    choose_file(page, animals(40)[0], "animals.csv")
    expect(page.get_by_label("Project name")).to_have_value("animals")
    page.locator("#start").click()
    expect(page.locator("#start-problem")).to_contain_text("at least two classes")
    page.locator("#class-names").fill("cat\ndog")
    page.locator("[value=autoasl]").check()
    page.get_by_text("Advanced settings of AutoASL").click()
    page.locator("[name='autoasl.tau']").fill("7")
    page.locator("#start").click()
    expect(page.locator("#start-problem")).to_contain_text("tau: Input should be less than 1")
    expect(page.locator("#class-names")).to_have_value("cat\ndog")
    assert ok(api.get("/projects")).json() == []


def test_the_owner_changes_how_a_file_is_read(page, api):
    lines = ["city;size;label", *(f"Köln;{n};{CLASSES[n] if n < 3 else ''}" for n in range(30))]
    page.goto("/projects/new")
    choose_file(page, "\n".join(lines).encode())
    page.get_by_label("Project name").fill("Cities")
    page.locator("#label_column").select_option("label")
    page.get_by_label("Kind of size").select_option("Text")
    page.get_by_role("radio", name="SLS2").check()
    page.get_by_label("Encoding").select_option("cp1252")
    expect(page.locator(".preview tbody td").first).to_have_text("KÃ¶ln")
    page.locator("#start").click()

    shown_row(page)
    assert page.locator("#stage dt").all_inner_texts() == ["city", "size"]
    expect(page.locator("#stage dd").first).to_have_text("KÃ¶ln")
    expect(page.locator("#stage .wide dt")).to_have_text("size")
    (made,) = ok(api.get("/projects")).json()
    assert (made["name"], made["method"], made["classes"]) == ("Cities", "sls2", CLASSES)


def test_the_overview_updates_without_disturbing_the_reader(page, api):
    content, truth = animals(60)
    project = Project.create(api, content, classes=CLASSES)
    project.work(1, truth)
    project.settle()
    page.set_viewport_size({"width": 390, "height": 500})
    page.goto(f"{project.path}?rounds=2")
    page.locator("#summary-1").click()
    assert fits_the_window(page)

    for _ in range(2):
        project.work(1, truth)
    expect(page.locator("#rounds h2")).to_have_text(f"Round {project.settle()['round']}")
    expect(page.locator("#round-1")).to_have_attribute("open", "")
    expect(page.locator("#summary-1")).to_be_focused()
    expect(page.locator("#summary-1")).to_be_in_viewport()


def test_news_does_not_swallow_a_click(page, api):
    content, truth = animals(60)
    project = Project.create(api, content, classes=CLASSES)
    page.goto(project.path)
    page.locator("#export").hover()
    page.mouse.down()
    project.work(1, truth)
    for _ in range(2):  # By the second reply, the page has dealt with the first.
        page.wait_for_event("response", lambda reply: "/live" in reply.url)
    page.mouse.up()
    assert page.locator("#export-menu").is_visible()
    expect(page.locator("#sources tr").first).to_contain_text("Answered by a person 1")


def test_a_failure_is_explained_and_can_be_retried(page, api, server):
    project = Project.create(api, animals(30)[0], classes=CLASSES)
    page.goto(project.path)
    with server.database.write() as session:
        jobs.request(session, project.id, Lane.LEARN)
        for _ in range(jobs.MAX_FAILURES):
            jobs.record_failure(
                session, jobs.of(session, project.id)[Lane.LEARN], "The disk is full."
            )
    expect(page.locator("h1")).to_contain_text("The disk is full.")
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".headline .badge")).to_have_text("Labeling")


def test_the_pandas_snippet_runs(page, api, monkeypatch):
    page.goto(Project.create(api, animals(30)[0], classes=CLASSES).path)
    monkeypatch.setenv("ROWCALL_TOKEN", api.headers["Authorization"].removeprefix("Bearer "))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    names = {}
    exec(page.locator("#pandas").inner_text(), names)
    assert names["table"].shape == (30, 7)


@pytest.mark.parametrize(
    ("role", "tabs", "actions"),
    [
        ("annotator", ["Overview", "Label"], ["Label rows"]),
        ("reader", ["Overview", "Rows", "Rules", "Map"], ["Export"]),
    ],
)
def test_a_role_sees_only_what_it_may_use(visitor, api, new_user, role, tabs, actions):
    project, name = Project.create(api, animals(30)[0], classes=CLASSES), new_user()
    ok(project.request("PUT", f"/members/{name}", json={"role": role}))
    visitor.goto(project.path)
    sign_in(visitor, name)
    assert visitor.locator(".tabs a").all_inner_texts() == tabs
    assert visitor.locator("#live header :is(a, button)").all_inner_texts() == actions
    visitor.goto(f"{project.path}/rows")
    assert visitor.locator(".grid tbody tr").count() == (30 if role == "reader" else 0)
    assert visitor.locator(".grid button").count() == 0
    visitor.goto("/")
    assert visitor.locator("[href='/projects/new'], [href='/admin']").count() == 0


def test_signing_in_stays_on_this_site_and_signing_out_ends_it(visitor, admin, server):
    same_server = server.url.removeprefix("http://")
    visitor.goto(f"/login?next=/%5C{same_server}/account")
    sign_in(visitor, admin, "not the password")
    expect(visitor.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    sign_in(visitor, admin)
    assert visitor.url == f"{server.url}/"
    visitor.get_by_role("button", name="Sign out").click()
    visitor.wait_for_url("**/login")
    visitor.goto("/account")
    assert visitor.url == f"{server.url}/login?next=/account"


def test_the_api_reference_needs_no_other_host(page, server):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/docs")
    expect(page.locator(".opblock-summary-path", has_text="/export")).to_be_visible()
    assert all(url.startswith((server.url, "data:")) for url in requested)


@pytest.mark.parametrize(
    ("text", "place"), [("0", 0), ("1,5", 62), ("3", 75), ("99", 100), ("-4", 0), ("NA", None)]
)
def test_where_a_number_lies_in_its_column(text, place):
    column = Column(name="n", kind="number", decimal_comma=True, quantiles=[0, 0, 0, 3, 9])
    assert Cell(column, text).percentile == place
