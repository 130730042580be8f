"""An owner turns the LLM on, watches it, and turns it off."""

import pytest
from playwright.sync_api import expect

from tests.browser.screens import click, find_faults
from tests.support.llm import Raw, StandIn
from tests.support.project import Project
from tests.support.server import Server
from tests.support.tables import CLASSES, animals


@pytest.fixture
def llm():
    with StandIn() as running:
        yield running


@pytest.fixture
def server(tmp_path, llm):
    with Server(tmp_path, **llm.settings) as running:
        yield running


def test_an_owner_sees_what_goes_where_and_how_it_is_going(page, api, llm):
    told = {"classes": CLASSES, "guidelines": "<b>Weigh</b> it."}
    project = Project.create(api, animals(40)[0], id_column="tag", audit=False, **told)
    project.answer({2: "cat", 3: "dog"})
    llm.reply = lambda call: ["cat", "a wolf", Raw(429)][min(len(llm.calls), 3) - 1]
    page.goto(f"{project.path}/settings")
    page.get_by_role("link", name="LLM", exact=True).click()
    expect(page.locator("#destination")).to_contain_text(f"stand-in at {llm.url}")
    expect(page.locator("#example")).to_contain_text("<b>Weigh</b> it.")
    expect(page.locator("#example")).to_contain_text("height:")

    page.get_by_label("height").uncheck()
    expect(page.locator("#example")).not_to_contain_text("height:")
    page.get_by_label("Most rows to ask about").fill("7")
    assert llm.calls == []
    click(page, "Agree and turn on")
    expect(page.get_by_role("button", name="Turn off")).to_be_visible()
    assert find_faults(page) == []

    page.goto(project.path)
    expect(page.locator("#llm")).to_contain_text("rate limit")
    expect(page.locator("#llm")).to_contain_text("no class for 1 row")
    assert find_faults(page) == []
    llm.reply = lambda call: "dog"
    expect(page.locator("#llm")).to_contain_text("7 of at most 7 rows")
    assert "height" not in str(llm.calls)

    page.get_by_role("link", name="Change or turn off").click()
    click(page, "Turn off")
    expect(page.get_by_role("button", name="Agree and turn on")).to_be_visible()
    assert project.get("/llm")["state"] == "off"
