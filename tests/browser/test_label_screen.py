import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from rowcall.db.models import Lease, Skip
from tests.browser.screens import fits_the_window, press, shown_row, sign_in, wait_until_saved
from tests.support.project import Project, ok
from tests.support.server import wait_for
from tests.support.tables import CLASSES, animals, to_csv

API = "**/api/v1/**"


def open_labeling(page, api, content=None, classes=CLASSES):
    project = Project.create(api, content or animals(60)[0], classes=classes)
    page.goto(f"{project.path}/label")
    shown_row(page)
    return project


@pytest.fixture
def project(page, api):
    return open_labeling(page, api)


def answers_of(project):
    return {item["row"]: item["label"] for item in project.labels(source="human")}


def stored(server, project, *columns):
    with server.database.read() as session:
        return session.execute(select(*columns).filter_by(project_id=project.id)).all()


def test_undo_brings_rows_back_in_order_also_after_a_reload(page, project):
    first, second, third = press(page, "1"), press(page, "2"), press(page, "3")
    page.keyboard.press("u")
    assert shown_row(page) == third
    wait_until_saved(page)
    assert answers_of(project) == {first: "cat", second: "dog"}

    page.reload()
    press(page, "u")
    expect(page.locator("#stage .row-card")).to_have_attribute("data-row", str(second))
    press(page, "3")
    wait_until_saved(page)
    assert answers_of(project) == {first: "cat", second: "fox"}


def test_a_last_answer_can_be_changed_and_the_change_undone(page, project):
    first, second, waiting = press(page, "1"), press(page, "1"), shown_row(page)
    page.locator("#recent button").last.click()
    assert press(page, "2") == first
    assert shown_row(page) == waiting
    wait_until_saved(page)
    assert answers_of(project) == {first: "dog", second: "cat"}
    press(page, "u")
    wait_until_saved(page)
    assert answers_of(project) == {first: "cat", second: "cat"}


def test_skip_and_flag(page, project, server):
    skipped, flagged = press(page, "s"), press(page, "f")
    page.keyboard.type("1 is a fuss")
    page.keyboard.press("Enter")
    assert shown_row(page) not in (skipped, flagged)
    wait_until_saved(page)
    found = stored(server, project, Skip.row, Skip.note, Skip.flagged)
    assert set(found) == {(skipped, "", False), (flagged, "1 is a fuss", True)}
    assert answers_of(project) == {}


def test_a_held_key_labels_one_row_and_leaving_releases_the_rest(page, project, server):
    row = shown_row(page)
    for _ in range(4):
        page.keyboard.down("2")
    page.keyboard.up("2")
    wait_until_saved(page)
    assert answers_of(project) == {row: "dog"}
    assert stored(server, project, Lease.row)
    page.get_by_role("link", name="Overview", exact=True).click()
    wait_for(lambda: not stored(server, project, Lease.row), "the leases to end", 20)


def test_a_double_click_labels_one_row(page, project):
    row = shown_row(page)
    page.get_by_role("button", name="dog").dblclick()
    wait_until_saved(page)
    assert answers_of(project) == {row: "dog"}


def test_answers_outlast_a_dropped_connection_and_a_reload(page, project):
    page.context.route(API, lambda route: route.abort())
    first, second = press(page, "1"), press(page, "2")
    page.keyboard.press("u")
    assert press(page, "3") == second
    expect(page.locator("#trouble")).to_contain_text("Not saved yet: 4 changes")
    page.reload()
    expect(page.locator("#saving")).to_have_text("4 changes not saved")
    assert shown_row(page) not in (first, second)
    assert answers_of(project) == {}

    page.context.unroute(API)
    wait_until_saved(page)
    assert answers_of(project) == {first: "cat", second: "fox"}


def test_answers_outlast_an_expired_login(page, project, admin):
    page.context.clear_cookies()
    row = press(page, "2")
    expect(page.locator("#trouble")).to_contain_text("Your login has expired. Not saved yet: 1")
    page.get_by_role("link", name="Sign in").click()
    sign_in(page, admin)
    shown_row(page)
    wait_until_saved(page)
    assert answers_of(project) == {row: "dog"}


def test_markup_in_cells_columns_and_classes_stays_text(page, api):
    markup = "<b class='x'>\"bold\" & </b>"
    content = to_csv([markup, "n"], [[f"{markup} שלום {n}", n] for n in range(30)])
    project = open_labeling(page, api, content, [markup, "plain"])
    for place in ("#stage dt", "#stage dd", "#classes button"):
        expect(page.locator(place).first).to_contain_text(markup)
    row = press(page, "1")
    expect(page.locator("#recent strong")).to_have_text(markup)
    wait_until_saved(page)
    assert answers_of(project) == {row: markup}
    assert page.locator("b").count() == 0
    page.goto(project.path)
    expect(page.locator("#class-shares")).to_contain_text(markup)
    assert page.locator("b").count() == 0


def test_many_classes_and_many_columns(page, api):
    page.set_viewport_size({"width": 1440, "height": 900})
    # Routing turns the cache off, so that every file counts towards the page's weight.
    page.route("**/static/**", lambda route: route.continue_())
    cells = [[(row * column) % 17 + 0.5 for column in range(1, 61)] for row in range(40)]
    classes = [f"sort {number}" for number in range(76, -1, -1)]
    project = open_labeling(page, api, to_csv([f"c{n}" for n in range(60)], cells), classes)
    expect(page.locator("#stage dd").nth(59)).to_be_in_viewport(ratio=1)
    loaded = "performance.getEntries().reduce((sum, one) => sum + (one.decodedBodySize ?? 0), 0)"
    assert 20_000 < page.evaluate(loaded) < 200_000

    page.keyboard.press("Enter")
    page.keyboard.type("sort 7")
    row = press(page, "Enter")
    wait_until_saved(page)
    assert answers_of(project) == {row: "sort 7"}
    page.set_viewport_size({"width": 390, "height": 800})
    assert fits_the_window(page)
    expect(page.get_by_label("Find a class")).to_be_in_viewport()


def test_a_whole_name_wins_however_it_is_typed(page, api):
    meant = {
        "exchange rate": "exchange_rate",
        "EXCHANGE-RATE": "exchange_rate",
        "exchangeRate": "exchange_rate",
        "exchange ra": "exchange_rate_fee",
        "wrong rate": "card_payment_wrong_exchange_rate",
        "top up": "TopUp",
        "in.out": "in/out",
        "a b": "a b",
        "a_b": "a_b",
        "ab": "ab",
        "no table": "NoTable",
        "not able": "not_able",
        "c": "C",
        "c++": "C++",
        "c#": "C#",
        "1.5": "1.5",
        "15": "15",
        "-": "-",
        "курс валют": "Курс_Валют",
        "為替レート": "為替・レート",
        "कम दाम": "कम_दाम",
        "काम दाम": "काम_दाम",
        "STRASSE NORD": "straße-nord",
        "cafe noir": "café_noir",
    }
    # Ties go to the earlier class, so the wrong ones come first.
    rivals = ["card_payment_wrong_exchange_rate", "exchange_rate_fee", "top up failed", "C#", "15"]
    rivals += ["in.outer", "/", "курс валют банка", "為替レート手数料", "cafe noir grande"]
    classes = list(dict.fromkeys([*rivals, *meant.values()]))
    project = open_labeling(page, api, classes=classes)

    rows = {}
    for typed in meant:
        shown_row(page)
        page.keyboard.type(typed)
        rows[typed] = press(page, "Enter")
    wait_until_saved(page)

    answers = answers_of(project)
    assert {typed: answers.get(row) for typed, row in rows.items()} == meant


def test_digit_classes_are_their_own_keys(page, api):
    project = open_labeling(page, api, classes=["0", "1", "2"])
    row = press(page, "1")
    wait_until_saved(page)
    assert answers_of(project) == {row: "1"}


def test_an_empty_queue_says_why_and_fills_again(page, api, server):
    project = Project.create(api, animals(12)[0], classes=CLASSES)
    colleague = project.join(server, "browser-colleague")
    assert len(colleague.lease(12)) == 12
    page.goto(f"{project.path}/label")
    expect(page.locator("#reason")).to_have_text("Colleagues hold the remaining rows.")
    colleague.request("DELETE", "/queue")
    assert 1 <= shown_row(page) <= 12


def test_pins_descriptions_and_the_guess_show_when_an_owner_wants_them(page, api):
    content, truth = animals(200, spread=0.1)
    project = Project.create(api, content, classes=CLASSES, audit=False)
    project.work(20, truth)
    project.settle()
    page.goto(f"{project.path}/label")
    shown_row(page)
    expect(page.locator("#guess")).to_be_hidden()

    cat = project.get("/classes")[0]["id"]
    ok(project.request("PATCH", f"/classes/{cat}", json={"description": "It purrs"}))
    ok(project.request("PATCH", json={"show_guess": True, "columns": {"coat": {"pinned": True}}}))
    page.reload()
    row = shown_row(page)
    expect(page.locator("#guess-label")).to_have_text(project.label_of(row)[0])
    assert page.locator("#stage dt").all_inner_texts() == ["coat", "tag", "weight", "height"]
    expect(page.locator("#classes button").first).to_contain_text("It purrs")

    ok(project.request("PATCH", json={"show_guess": False}))
    with page.expect_response(lambda reply: "have=" in reply.url) as refill:
        page.keyboard.press("s")
    assert refill.value.text().count("<article") == 1
    expect(page.locator("#guess")).to_be_hidden()


def test_long_and_right_to_left_text_on_a_phone(page, api):
    page.set_viewport_size({"width": 390, "height": 700})
    rows = [[f"هذه جملة طويلة {n} " * 60, "x" * 500 + str(n)] for n in range(12)]
    project = open_labeling(page, api, to_csv(["نص", "word"], rows), ["نعم", "לא"])
    arabic, word = page.locator("#stage dd").all()
    assert arabic.evaluate("cell => getComputedStyle(cell).direction") == "rtl"
    assert len(word.inner_text()) > 500
    assert fits_the_window(page)

    row, answer = shown_row(page), page.get_by_role("button", name="לא")
    expect(answer).to_be_in_viewport(ratio=1)
    answer.click()
    wait_until_saved(page)
    assert answers_of(project) == {row: "לא"}


def test_a_change_of_classes_is_announced_once(page, api):
    project = open_labeling(page, api)
    first = project.get("/classes")[0]
    ok(project.request("PATCH", f"/classes/{first['id']}", json={"name": "lynx"}))
    press(page, "2")
    expect(page.locator("#class-news")).to_contain_text(f"New: lynx. Gone: {first['name']}.")
    page.reload()
    shown_row(page)
    expect(page.locator("#class-news")).to_be_hidden()


def test_a_slip_comes_back_for_a_second_and_a_third_look(page, api):
    content, truth = animals(1_500, spread=0.3)
    project = Project.create(api, content, classes=CLASSES, audit=False)
    project.answer(dict(enumerate(truth[:60], 1)))
    ok(project.post("/audit"))
    project.settle()
    page.goto(f"{project.path}/label")
    slipped = press(page, str((CLASSES.index(truth[shown_row(page) - 1]) + 1) % 3 + 1))

    shown = []
    while shown.count(slipped) < 2:
        assert len(shown) < 20
        shown.append(press(page, str(CLASSES.index(truth[shown_row(page) - 1]) + 1)))
        wait_until_saved(page)
        project.settle()

    assert answers_of(project)[slipped] == truth[slipped - 1]
