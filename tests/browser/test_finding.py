import random
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.screens import (
    choose_file,
    click,
    confirm,
    find_faults,
    press,
    save,
    shown_row,
    wait_until_saved,
)
from tests.support.finding import CLASSES, charges, find_some, found_rows, search
from tests.support.project import Project, ok
from tests.support.tables import to_csv

CONTENT, TRUTH = charges()


def test_a_file_with_a_rare_label_reaches_the_first_answer_of_a_search(page, api):
    content, truth = charges(frauds=12, labeled=400)
    page.get_by_role("link", name="New project").click()
    choose_file(page, content)
    expect(page.locator("#rare-class")).to_contain_text("Few of the file's labels are fraud")
    expect(page.get_by_label("Class to find")).to_be_hidden()

    page.get_by_label("Find the rows of one class").check()
    expect(page.get_by_label("Class to find")).to_have_value("fraud")
    page.get_by_label("What its rows are about").fill("Large and far from home")
    assert find_faults(page) == []
    click(page, "Start labeling")
    row = press(page, str(CLASSES.index(truth[shown_row(page) - 1]) + 1))
    wait_until_saved(page)

    project = Project(api, ok(api.get("/projects")).json()[0]["id"])
    assert project.get()["find"] == {"class": "fraud", "recall": 0.95}
    assert project.get("/classes")[1]["description"] == "Large and far from home"
    assert project.label_of(row) == ("fraud", "human")


def test_a_goal_that_is_incomplete_is_named_and_the_form_kept(page, api):
    page.goto("/projects/new")
    choose_file(page, CONTENT)
    page.get_by_label("Find the rows of one class").check()
    page.get_by_label("Recall to prove").fill("0.9")
    page.get_by_label("Classes, one on each line").fill("\n".join(CLASSES))
    expect(page.locator("#sought option")).to_have_count(3)

    click(page, "Start labeling")
    expect(page.locator("#start-problem")).to_have_text("Choose the class to find.")
    page.get_by_label("Class to find").select_option("fraud")
    click(page, "Start labeling")
    expect(page.locator("#start-problem")).to_contain_text("a percentage from 1 to 100")
    page.get_by_label("Recall to prove").fill("90")
    click(page, "Start labeling")

    shown_row(page)
    assert ok(api.get("/projects")).json()[0]["find"] == {"class": "fraud", "recall": 0.9}


def test_the_overview_of_a_search_from_the_first_find_to_the_certificate(page, api):
    project = search(api, CONTENT, audit=False)
    page.goto(project.path)
    headline = page.locator("h1")
    expect(headline).to_have_text("No row found yet.")

    found = find_some(project, TRUTH, 22)["outlook"]["found"]
    expect(headline).to_contain_text(f"Found {found}. Little is proved yet")
    lines = page.evaluate("Chart.getChart('curve').data.datasets.map((line) => line.data.at(-1).y)")
    assert lines[0] == found > 2 * lines[1] > 0
    assert find_faults(page) == []

    confirm(page, "Start the proof now")
    expect(page.locator(".headline .badge")).to_have_text("Auditing")
    project.work(20, TRUTH)
    project.settle()
    expect(headline).to_contain_text("of all, with 95% confidence.")
    expect(page.locator("#search-state")).to_contain_text("Proving 80% should take")

    assert "only what is proved so far: a recall of at least" in confirm(page, "Stop here")
    expect(page.locator("#certificate")).to_contain_text("that they would call “fraud”")
    expect(page.locator("#search-state")).to_contain_text("short of the target of 80%")
    assert "accura" not in page.locator("main").inner_text().lower()
    assert find_faults(page) == []

    click(page, "Go on")
    expect(page.locator("#withdrawn")).to_be_visible()
    page.fill("#target", "70")
    click(page, "Set the target")
    expect(page.locator("#search dl")).to_contain_text("70%")
    project.certify(TRUTH)
    expect(page.locator("#search-state")).to_have_text("That meets the target of 70%.")
    expect(page.locator("#certificates").get_by_text("of fraud found")).to_have_count(2)
    with page.expect_download() as download:
        page.click("#download-certificate")
    assert "People have found at least" in Path(download.value.path()).read_text()


def test_a_description_that_comes_later_steers_the_search_of_a_text(page, api):
    rng = random.Random(0)
    words = ["parcel", "late", "today", "please", "send", "blue", "shirt", "size", "invoice"]
    notes = [" ".join(rng.choices(words, k=12)) for _ in range(400)]
    for at in range(0, 400, 50):
        notes[at] += " my stolen card was charged"
    content = to_csv(["note"], [[each] for each in notes])
    project = Project.create(api, content, classes=["no", "yes"], find={"class": "yes"})
    page.goto(project.path)

    page.get_by_role("link", name="Describe the class in a sentence").click()
    page.get_by_label("What its rows are about").fill("Charges on a stolen card")
    save(page.locator("#goal"))

    project.settle()
    assert sum("stolen" in notes[row - 1] for row in project.lease(10)) >= 5
    page.goto(project.path)
    expect(page.locator("#search")).to_be_visible()
    expect(page.locator("#describe-sought")).to_have_count(0)


def test_the_rows_found_can_be_seen_and_exported(page, api):
    project = search(api, CONTENT, audit=False)
    status = find_some(project, TRUTH, 5)
    found = found_rows(project)
    page.goto(project.path)

    click(page, "Export")
    page.get_by_label("Only the rows found").check()
    with page.expect_download() as download:
        click(page, "Download the table")
    assert len(Path(download.value.path()).read_text().splitlines()) == 1 + len(found)

    page.get_by_role("link", name="Rows found").click()
    expect(page.locator("tbody th")).to_have_text(list(map(str, found)))
    page.go_back()
    page.get_by_role("link", name="Likeliest of the rest").click()
    expect(page.locator("#extent")).to_contain_text(f"of {600 - status['human_labels']} rows")
    assert TRUTH[int(page.locator("tbody th").first.inner_text()) - 1] == "fraud"
    expect(page.get_by_label("Order")).to_have_value("likeliest")
    assert find_faults(page) == []


def test_the_suggestion_asks_before_it_withdraws_a_certificate(page, api):
    content, truth = charges(frauds=12, labeled=100)
    project = Project.create(
        api, content, classes=CLASSES, label_column="label", target_accuracy=0.9
    )
    project.certify(truth)
    page.goto(project.path)

    assert "withdraws any certificate" in confirm(page, "Find its rows")

    expect(page.locator("#withdrawn")).to_contain_text('The goal was changed to finding "fraud".')
    expect(page.locator("#certificates")).to_contain_text("% right")


def test_one_click_takes_up_the_suggestion_and_settings_go_back(page, api):
    content, about = charges(frauds=12, labeled=400)[0], {"fine": "Usual", "fraud": "Stolen"}
    settings = {"label_column": "label", "descriptions": about, "target_accuracy": 0.97}
    project = Project.create(api, content, audit=False, **settings)
    page.goto(project.path)
    expect(page.locator("#rare-class")).to_contain_text("fraud seems to be rare")
    assert find_faults(page) == []

    click(page, "Find its rows")

    expect(page.locator("#search h2")).to_have_text("Finding fraud")
    expect(page.locator("#rare-class, #outlook")).to_have_count(0)
    page.goto(f"{project.path}/settings/method")
    expect(page.get_by_label("Accuracy to prove")).to_be_hidden()
    expect(page.locator("#sought-description")).to_have_value("Stolen")
    assert find_faults(page) == []
    page.get_by_label("Class to find").select_option("fine")
    expect(page.locator("#sought-description")).to_have_value("Usual")
    page.fill("#sought-description", "As every day")
    page.fill("#recall", "87.5")
    save(page.locator("#goal"))
    assert project.get()["find"] == {"class": "fine", "recall": 0.875}
    assert [each["description"] for each in project.get("/classes")] == ["As every day", "Stolen"]

    page.get_by_label("Label every row").check()
    save(page.locator("#goal"))
    assert (project.get()["find"], project.get()["target_accuracy"]) == (None, 0.97)


def test_rows_found_before_a_class_was_added_await_their_answer(page, api):
    project = search(api, CONTENT)
    find_some(project, TRUTH)
    count = len(found_rows(project))
    project.post("/classes", name="refund")
    project.settle()

    page.goto(f"/projects/{project.id}")

    expect(page.get_by_role("heading", level=1)).to_have_text("No row is confirmed yet.")
    expect(page.locator("#search-state")).to_contain_text(f"a class was added: {count} rows.")
