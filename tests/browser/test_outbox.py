"""What the Label screen has not yet sent, across tabs, reloads and changes of classes."""

import json
import random

import pytest
from playwright.sync_api import expect

from tests.api.test_changes import change_class
from tests.api.test_former_names import rename
from tests.browser.screens import click, press, shown_row, wait_until_saved
from tests.browser.test_label_screen import API, answers_of, open_labeling
from tests.support.project import ok
from tests.support.tables import CLASSES, animals


@pytest.fixture
def project(page, api):
    return open_labeling(page, api, animals(200)[0])


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    shown_row(tab)
    return tab


def go_offline(page):
    page.context.route(API, lambda route: route.abort())


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_keys_tabs_retries_and_reloads_leaves_the_last_word(page, project, seed):
    rng, network = random.Random(seed), random.Random(seed)
    tabs, expected, requests = [page, second_tab(page)], {}, []

    def deliver(request):
        method, url, body = request
        ok(project.api.request(method, url, json=body))

    def meddle(route):
        """A request arrives, or is lost, or its reply is. Any of them may arrive again later."""
        requests.append((route.request.method, route.request.url, route.request.post_data_json))
        fate = network.choice(["arrives", "arrives", "lost", "reply lost"])
        deliver(network.choice(requests))
        if fate == "reply lost":
            deliver(requests[-1])
        route.continue_() if fate == "arrives" else route.abort()

    page.context.route(API, meddle)
    for _ in range(14):
        tab = rng.choice(tabs)
        if rng.random() < 0.2:
            tab.reload()
        row = shown_row(tab)
        for key in rng.choice(["1", "3", "1u2", "2u", "su3", "3u1u2"]):
            tab.keyboard.press(key)
            if key.isdigit():
                expected[row] = CLASSES[int(key) - 1]
            elif key == "u":
                expected.pop(row, None)
    page.context.unroute(API)
    for tab in tabs:
        wait_until_saved(tab)
    assert answers_of(project) == expected
    for request in rng.sample(requests, len(requests)):
        deliver(request)
    assert answers_of(project) == expected


def test_tabs_that_write_at_the_same_moment_lose_nothing(page, project):
    tabs = [page, second_tab(page)]
    start = """async ([first, at]) => {
        const outbox = new (await import("/static/js/label/outbox.js")).Outbox("any", "other");
        window.written = new Promise((done) => setTimeout(() => {
            for (let row = first; row < first + 200; row++) outbox.add({ kind: "undo", row });
            done();
        }, at - Date.now()));
        window.count = () => outbox.actions.length;
    }"""
    at = page.evaluate("Date.now() + 1000")
    for number, tab in enumerate(tabs):
        tab.evaluate(start, [200 * number, at])
    for tab in tabs:
        tab.evaluate("written")
    page.wait_for_function("() => count() === 400", timeout=10_000)
    assert page.evaluate("count()") == 400


def test_an_outbox_of_the_first_release_is_sent(page, project):
    row, user = shown_row(page), page.locator("#work").get_attribute("data-user")
    left = [
        {"kind": "answer", "label": "cat", "row": row, "key": "3-1"},
        {"kind": "undo", "row": row, "key": "2-1"},
        {"kind": "answer", "label": "dog", "row": row, "key": "1-1"},
    ]
    page.goto("/")
    item = [f"rowcall.outbox.{user}.{project.id}", json.dumps(left)]
    page.evaluate("item => localStorage.setItem(...item)", item)
    rename(project, "dog", "hound")
    page.goto(f"{project.path}/label")
    wait_until_saved(page)
    assert answers_of(project) == {row: "hound"}
    assert page.evaluate("localStorage.length") == 0


def test_answers_are_sent_when_the_browser_stores_nothing(page, project):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('Full'); }; }")
    go_offline(page)
    row = press(page, "1")
    page.keyboard.type("u2")
    expect(page.locator("#trouble")).to_contain_text("3 changes, kept while this page is open")
    page.context.unroute(API)
    wait_until_saved(page)
    assert answers_of(project) == {row: "dog"}


def test_unsent_answers_keep_their_class_when_names_are_swapped(page, project):
    go_offline(page)
    row = press(page, "1")
    rename(project, "cat", "spare")
    rename(project, "dog", "cat")
    rename(project, "spare", "dog")
    expect(page.locator("#class-news")).to_contain_text("The classes have changed")
    page.context.unroute(API)
    wait_until_saved(page)
    assert answers_of(project) == {row: "dog"}
    expect(page.locator("#recent strong")).to_have_text("dog")


def test_a_refusal_shows_in_every_tab_until_it_is_dealt_with(page, project):
    other = second_tab(page)
    go_offline(page)
    first, second, third = press(page, "3"), press(page, "3"), press(page, "1")
    ok(change_class(project, "fox", retired=True))
    page.context.unroute(API)
    expect(page.locator("#classes button")).to_have_count(2)
    other.reload()
    for tab in (page, other):
        expect(tab.locator("#refused")).to_contain_text(f"Rows {first}, {second} were not saved.")
        expect(tab.locator("#saving")).to_have_text("2 changes not saved")
    assert answers_of(project) == {third: "cat"}

    while press(other, "2") not in (first, second):
        pass
    expect(other.locator("#saving")).to_have_text("1 change not saved")
    click(other, "Dismiss")
    wait_until_saved(page)
    expect(page.locator("#refused")).to_be_hidden()
