import json
from urllib.parse import quote

from playwright.sync_api import expect

from tests.browser.screens import (
    click,
    confirm,
    find_faults,
    press,
    shown_row,
    sign_in,
    wait_until_saved,
)
from tests.support.project import Project, ok
from tests.support.tables import payments, to_csv

CLASSES = ["Fees", "Food", "Travel"]
CONTENT, TRUTH, PAID = payments()


def open_labeling(page, api, classes=CLASSES):
    project = Project.create(api, CONTENT, classes=classes, audit=False)
    page.goto(f"{project.path}/label")
    return project


def claim(page):
    return page.locator("#offers .claim:visible")


def rules_of(project):
    return [(each["conditions"], each["label"]) for each in project.get("/rules")]


def answers_of(project):
    return {item["row"]: item["label"] for item in project.labels(source="human")}


def test_two_keys_make_a_rule_and_one_undoes_it(page, api):
    project = open_labeling(page, api)
    row = press(page, "r")
    payee = PAID[row - 1]
    expect(claim(page)).to_have_text(f"All {PAID.count(payee)} rows where payee is “{payee}” are …")
    assert find_faults(page) == []

    page.keyboard.press("3")

    expect(page.locator("#ruled")).to_contain_text("rows with this payee are Travel")
    wait_until_saved(page)
    assert shown_row(page) != row
    assert rules_of(project) == [([{"column": "payee", "equals": payee}], "Travel")]
    assert answers_of(project) == {row: "Travel"}

    page.keyboard.press("u")

    expect(page.locator("#stage .row-card")).to_have_attribute("data-row", str(row))
    wait_until_saved(page)
    assert (rules_of(project), answers_of(project)) == ([], {})


def test_arrows_pick_the_column_and_escape_leaves_a_plain_answer(page, api):
    project = open_labeling(page, api)
    row = press(page, "r")
    expect(claim(page)).to_contain_text("payee")
    page.keyboard.press("ArrowRight")
    expect(claim(page)).to_contain_text("channel")

    page.keyboard.press("Escape")
    page.keyboard.press("1")

    wait_until_saved(page)
    assert (rules_of(project), answers_of(project)) == ([], {row: "Fees"})


def test_many_classes_by_typing_and_by_tap(page, api):
    project = open_labeling(page, api, [*CLASSES, *(f"Rent {n}" for n in range(9))])
    press(page, "=")
    expect(claim(page)).to_be_visible()
    page.keyboard.type("rent 4")
    page.keyboard.press("Enter")
    expect(page.locator("#ruled")).to_contain_text("are Rent 4")
    expect(page.locator("#filter")).to_be_empty()

    page.set_viewport_size({"width": 390, "height": 720})
    shown_row(page)
    click(page, "Rule")
    click(page, "channel")
    click(page, "Food")
    expect(page.locator("#ruled")).to_contain_text("this channel are Food")
    press(page, "=")
    expect(claim(page)).to_contain_text("channel")
    click(page.locator("#offer"), "Cancel Esc")
    click(page, "Undo it")

    expect(page.locator("#ruled")).to_contain_text("are Rent 4")
    assert [label for _, label in rules_of(project)] == ["Rent 4"]


def test_no_rule_is_saved_unseen_and_a_failure_keeps_the_row(page, api):
    project, held = open_labeling(page, api), []
    page.route("**/label/offers/*", lambda route: held.append(route))
    with page.expect_request("**/label/offers/*"):
        row = press(page, "r")
    page.keyboard.press("1")
    expect(page.locator("#offers")).to_contain_text("Counting")
    held[0].continue_()
    expect(claim(page)).to_be_visible()

    page.route("**/rules", lambda route: route.abort(), times=1)
    page.keyboard.press("1")

    expect(page.locator("#offer-problem")).to_contain_text("may not have been saved")
    assert (shown_row(page), rules_of(project), answers_of(project)) == (row, [], {})
    page.keyboard.press("1")
    expect(page.locator("#ruled")).to_contain_text("are Fees")


def test_an_annotator_has_no_rules(visitor, api, new_user):
    project, name = Project.create(api, CONTENT, classes=CLASSES, audit=False), new_user()
    ok(project.request("PUT", f"/members/{name}", json={"role": "annotator"}))
    visitor.goto(f"/login?next={project.path}/label")
    sign_in(visitor, name)

    row = press(visitor, "r")
    visitor.keyboard.press("1")

    wait_until_saved(visitor)
    assert (rules_of(project), answers_of(project)) == ([], {row: "Fees"})
    assert "rule" not in visitor.content().lower()


def test_a_rule_from_its_preview_to_suspension_and_deletion(page, api):
    payee = '<b>A & "B"</b> +50% #1'
    content = to_csv(["payee", "n"], [[payee if n % 2 else "Other", n + 0.5] for n in range(40)])
    project = Project.create(api, content, classes=CLASSES, audit=False)
    where = [{"column": "payee", "equals": payee}, {"column": "n", "at_least": 20}]
    page.goto(f"{project.path}/rules/new?where={quote(json.dumps(where))}")
    words = f"where payee is “{payee}” and n is at least “20”"
    expect(page.locator("#claim")).to_have_text(f"10 rows {words}")
    expect(page.locator("#examples tbody tr")).to_have_count(8)
    expect(page.get_by_role("button", name="Save the rule")).to_be_disabled()
    page.get_by_label("Label them").select_option("Food")
    expect(page.locator("#effect")).to_contain_text("10 labels would change")
    faults = find_faults(page)

    click(page, "Save the rule")
    expect(page.locator("#rules li")).to_contain_text(f"Rows {words} are Food")
    project.answer(dict.fromkeys([22, 24, 26], "Fees"))
    page.goto(project.path)
    page.get_by_role("link", name="See the rules").click()

    expect(page.locator("#rules li")).to_contain_text("agreed on 0 of the 3 rows")
    expect(page.locator("#rules .badge")).to_have_text("Suspended")
    assert faults + find_faults(page) == []
    click(page, "Resume")
    expect(page.locator("#rules .badge")).to_have_count(0)
    confirm(page, "Delete")
    expect(page.locator("#rules")).to_contain_text("No rules yet")
    assert page.goto(f"{project.path}/rules/new?where=[").status == 422
