import json
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.browser.screens import click, find_faults, fits_the_window, sign_in
from tests.support.project import Project
from tests.support.tables import CLASSES, animals, to_csv


def listed_rows(page):
    return [int(text) for text in page.locator(".grid tbody th").all_inner_texts()]


def show_rows(page):
    with page.expect_navigation():
        click(page, "Show rows")


def test_rows_are_found_paged_corrected_and_the_correction_withdrawn(page, api):
    content, truth = animals(200, labeled=30)
    project = Project.create(api, content, classes=CLASSES, label_column="label", audit=False)
    page.goto(f"{project.path}/rows")
    page.get_by_label("Source").select_option("Predicted")
    page.get_by_label("Order").select_option("Least sure first")
    show_rows(page)
    with page.expect_navigation():
        page.get_by_role("link", name="Next").first.click()
    expected = project.get("/rows", source="predicted", sort="confidence", offset=50)["items"]
    assert listed_rows(page) == [item["row"] for item in expected]
    expect(page.get_by_label("Order")).to_have_value("confidence")

    page.goto(f"{project.path}/rows?label={truth[6]}")
    page.get_by_label("Search").fill("a-00006")
    show_rows(page)
    assert listed_rows(page) == [7]
    other, verdict = next(name for name in CLASSES if name != truth[6]), page.locator("#verdict-7")
    click(verdict, truth[6])
    click(verdict, other)
    expect(verdict).to_contain_text("Owner ruled")
    expect(page.locator("#change-7")).to_be_focused()
    assert project.label_of(7) == (other, "human")

    page.get_by_role("link", name="7", exact=True).click()
    expect(page.locator("dd").first).to_have_text("A-00006")
    click(verdict, "Withdraw")
    expect(verdict).to_contain_text("The file")
    assert project.label_of(7) == (truth[6], "imported")

    page.goto(f"{project.path}/rows?label=wolf&search=kept&min_confidence=high")
    expect(page.locator("#problem")).to_contain_text("min_confidence")
    expect(page.get_by_label("Search")).to_have_value("kept")
    assert page.goto(f"{project.path}/rows/201").status == 404


def test_many_columns_and_classes_make_no_huge_page(page, api):
    cells = [["<b>" + "long " * 999, *(row * n % 17 for n in range(59))] for row in range(60)]
    classes = [f"<b>class {number}" for number in range(200)]
    project = Project.create(api, to_csv([f"c{n}" for n in range(60)], cells), classes=classes)
    page.set_viewport_size({"width": 390, "height": 700})
    assert len(page.goto(f"{project.path}/rows").body()) < 200_000
    assert page.locator(".grid tbody tr").first.locator("td").count() == 61
    assert fits_the_window(page)

    page.click("#change-2")
    page.get_by_label("Label of row 2", exact=True).select_option("<b>class 150")
    click(page, "Save")
    expect(page.locator("#verdict-2")).to_contain_text("Owner ruled")
    assert project.label_of(2) == ("<b>class 150", "human")
    assert page.locator("b").count() == 0


def test_a_whole_name_wins_in_a_long_list_of_classes(page, api):
    classes = ["exchange_charge", "exchange_rate", "C++", "C", *(f"sort {n}" for n in range(8))]
    project = Project.create(api, animals(30)[0], classes=classes)
    page.goto(f"{project.path}/rows")

    for row, (typed, meant) in enumerate([("exchange rate", "exchange_rate"), ("c", "C")], 1):
        page.locator(f"#change-{row}").click()
        expect(page.get_by_label(f"Label of row {row}", exact=True)).to_be_focused()
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator(f"#verdict-{row}")).to_contain_text("Owner ruled")
        assert project.label_of(row) == (meant, "human")


PAYEE, LONG = "paid\nto", "<b>Ünï & co\n" + "long " * 50 + "end"


def payments(api):
    payees = ["Stripe", "STRIPE ", "Stripe", LONG, LONG, ""]
    rows = [[payees[n % 6], f"{n},50", "ab"[n % 6 > 2] * (n < 12)] for n in range(120)]
    content = to_csv([PAYEE, "amount", "label"], rows)
    return Project.create(api, content, label_column="label", audit=False)


def follow(place, name):
    with getattr(place, "page", place).expect_navigation():
        place.get_by_role("link", name=name).first.click()


def rule_of(place):
    address = urlsplit(place.get_by_role("link", name="Make a rule").get_attribute("href"))
    assert address.path.endswith("/rules/new")
    asked = parse_qs(address.query)
    return json.loads(asked["where"][0]), asked.get("label")


def test_conditions_are_added_by_a_click_or_the_form_and_removed(page, api):
    project, extent = payments(api), page.locator("#extent")
    page.goto(f"{project.path}/rows?search=,5")
    expect(extent).to_contain_text("1 to 50 of 120 rows")
    with page.expect_navigation():
        page.get_by_role("cell", name="Ünï").first.click()
    expect(extent).to_contain_text("of 40 rows")
    expect(page.locator("#beyond")).to_contain_text("leaves out the search")

    page.get_by_label("Search").fill("")
    page.locator("[name=column]").select_option("amount")
    page.get_by_label("Test").select_option("is at most")
    page.get_by_label("Value").fill("ten")
    show_rows(page)
    expect(page.locator("#problem")).to_contain_text('"ten" is none')
    page.get_by_label("Value").fill("9,5")
    show_rows(page)
    assert listed_rows(page) == [4, 5, 10]
    conditions = [{"column": PAYEE, "equals": LONG}, {"column": "amount", "at_most": "9,5"}]
    assert rule_of(page) == (conditions, None)
    assert page.locator("#beyond, b").count() == 0
    assert find_faults(page) == []

    follow(page.locator("#conditions"), "Ünï")
    assert listed_rows(page) == list(range(1, 11))
    page.locator("[name=column]").select_option(index=1)
    show_rows(page)
    expect(page.locator("#conditions")).to_contain_text("is blank")
    assert listed_rows(page) == [6]


def test_groups_lead_to_their_rows_and_for_an_owner_to_a_rule(page, api, server, new_user):
    project, groups = payments(api), page.locator(".groups tbody tr")
    project.answer({13: "a"})
    project.settle()
    page.goto(f"{project.path}/rows")
    page.get_by_label("Group by").select_option(index=1)
    show_rows(page)
    expect(page.locator("#extent")).to_contain_text("1 to 3 of 3 values in 120 rows")
    expect(groups.locator(".number")).to_have_text(["60", "40", "20"])
    expect(groups.first).to_contain_text("(1 by a person)")
    assert rule_of(groups.last) == ([{"column": PAYEE, "equals": ""}], None)
    assert find_faults(page) == []
    follow(page, "Stripe")
    expect(page.locator("#extent")).to_contain_text("1 to 50 of 60 rows")
    page.goto(f"{page.url}&label=a")
    assert rule_of(page) == ([{"column": PAYEE, "equals": "Stripe"}], ["a"])

    project.join(server, reader := new_user(), "reader")
    click(page, "Sign out")
    sign_in(page, reader)
    page.goto(f"{project.path}/rows?group=amount")
    follow(page, "Next")
    expect(page.locator("#extent")).to_contain_text("51 to 100 of 120 values")
    assert page.get_by_text("Make a rule").count() == 0
    follow(page, "50,50")
    assert listed_rows(page) == [51]
    assert page.get_by_text("Make a rule").count() == 0
