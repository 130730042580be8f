import pytest
from playwright.sync_api import expect

from rowcall.services import workers
from tests.browser.screens import click, confirm, save, sign_in
from tests.support.project import Project, ok
from tests.support.server import Server
from tests.support.tables import CLASSES, animals


@pytest.fixture
def project(api):
    return Project.create(api, animals(30)[0], classes=CLASSES, id_column="tag")


def test_classes_are_added_renamed_retired_and_merged(page, project):
    project.answer({1: "fox"})
    page.goto(f"{project.path}/settings/classes")
    cat, dog, _ = page.locator("#class-list form").all()
    cat.get_by_label("Name").fill("DOG")
    click(cat, "Save")
    expect(cat.get_by_role("alert")).to_contain_text('There is a class "dog" already')
    expect(cat.get_by_label("Name")).to_have_value("DOG")
    cat.get_by_label("Name").fill("feline")
    cat.get_by_label("Description").fill("It purrs")
    save(cat)
    click(dog, "Retire")
    expect(dog.get_by_role("button", name="Bring back")).to_be_visible()
    assert project.get()["classes"] == ["feline", "fox"]
    save(dog)
    assert project.get()["classes"] == ["feline", "fox"]
    click(dog, "Bring back")
    expect(dog.get_by_role("button", name="Retire")).to_be_visible()
    page.fill("#new-class", "wolf")
    click(page, "Add class")
    expect(page.locator("#class-list form")).to_have_count(4)

    page.locator("[name=merged]").select_option("fox")
    page.locator("[name=into]").select_option("wolf")
    assert "“fox” into “wolf”" in confirm(page, "Merge classes")
    expect(page.locator("#class-list form")).to_have_count(3)
    assert project.settle()["classes"] == ["feline", "dog", "wolf"]
    assert project.get("/classes")[0]["description"] == "It purrs"
    assert project.label_of(1) == ("wolf", "human")


def test_columns_method_target_and_team(page, project, new_user, admin):
    page.goto(f"{project.path}/settings/columns")
    page.get_by_label("Kind of weight").select_option("Category")
    page.get_by_label("Include height").uncheck()
    page.get_by_label("Pin tag").check()
    save(page.locator("#columns"))
    tag, weight, height, coat = project.get("/columns")
    assert (tag["pinned"], weight["kind"]) == (True, "category")
    assert (height["included"], coat["included"]) == (False, True)

    page.get_by_role("link", name="Goal and method").click()
    page.get_by_role("radio", name="SLS2").check()
    page.get_by_text("Advanced settings of SLS2").click()
    page.locator("[name='sls2.bootstrap']").select_option("No")
    page.fill("#percent", "97.5")
    page.get_by_label("Audit automatically").uncheck()
    save(page.locator("#goal"))
    save(page.locator("#method"))
    expect(page.locator("[name='sls2.bootstrap']")).to_have_value("false")

    page.get_by_role("link", name="Team").click()
    page.fill("#overlap", "15")
    expect(page.get_by_label("Take a second look")).to_be_checked()
    page.get_by_label("Take a second look").uncheck()
    page.get_by_label("Ask again").check()
    page.get_by_label("Show the model's guess").check()
    save(page.locator("#teamwork"))
    wanted = {"method": "sls2", "method_settings": {"bootstrap": False}, "target_accuracy": 0.975}
    wanted |= {"audit": False, "overlap": 0.15, "reask": True, "show_guess": True}
    wanted |= {"second_look": False}
    assert wanted.items() <= project.get().items()

    name, members = new_user(), page.locator("#members li")
    page.get_by_label("User to add").fill(name)
    click(page, "Add member")
    colleague, myself = members.filter(has_text=name), members.filter(has_text=admin)
    colleague.get_by_label("Role of").select_option("Reader")
    with page.expect_response("**/settings/team"):
        click(colleague, "Set role")
    assert {"user": name, "role": "reader"} in project.get("/members")
    confirm(colleague, "Remove")
    expect(members).to_have_count(1)
    confirm(myself, "Remove")
    expect(myself.get_by_role("alert")).to_contain_text("needs an owner")


def test_adding_a_member_again_changes_no_role(page, project, server):
    project.join(server, "browser-partner", "owner")
    page.goto(f"{project.path}/settings/team")
    page.get_by_label("User to add").fill("Browser-Partner")
    click(page, "Add member")
    expect(page.locator("#add-member [role=alert]")).to_contain_text("a member already, as owner")
    assert {"user": "browser-partner", "role": "owner"} in project.get("/members")


def test_a_project_is_renamed_paused_archived_and_deleted(page, project):
    page.goto(project.path)
    click(page, "Pause")
    expect(page.locator(".badge.held")).to_have_text("Paused")
    assert project.lease(1) == []
    click(page, "Resume")
    expect(page.locator("#to-label")).to_be_visible()

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Project name").fill("Pets")
    page.get_by_label("Guidelines").fill("Look at the coat.")
    save(page.locator("#general"))
    expect(page.locator("#project-name")).to_have_text("Pets")
    assert project.get()["guidelines"] == "Look at the coat."
    click(page, "Archive the project")
    expect(page.get_by_label("Project name")).to_be_disabled()
    page.goto("/")
    page.get_by_text("1 archived project").click()
    page.locator("#archived").get_by_role("link", name="Pets").click()
    page.get_by_role("link", name="Settings").click()
    with page.expect_navigation():
        click(page, "Bring the project back")

    page.get_by_label("Type “Pets” to confirm").fill("Pest")
    click(page, "Delete the project")
    expect(page.locator("#delete").get_by_role("alert")).to_contain_text("confirm with its name")
    page.get_by_label("Type “Pets” to confirm").fill("Pets")
    click(page, "Delete the project")
    expect(page.get_by_text("No projects yet")).to_be_visible()
    assert ok(project.api.get("/projects")).json() == []


def test_the_overview_warns_when_no_worker_is_alive(visitor, tmp_path):
    with Server(tmp_path, "--demo", "--no-worker", public_url="http://labels.example") as server:
        visitor.goto(server.setup_link().replace("http://labels.example", server.url))
        sign_in(visitor, "admin")
        visitor.get_by_role("link", name="Open").click()
        expect(visitor.locator("#no-worker")).to_be_visible()
        expect(visitor.locator("#curl")).to_contain_text("http://labels.example/api/v1/projects/1")
        with server.database.write() as session:
            workers.beat(session, "stand-in")
        expect(visitor.locator("#no-worker")).to_be_hidden()
