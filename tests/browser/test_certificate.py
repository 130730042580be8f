import html

from playwright.sync_api import expect

from rowcall.domain.audit import Outlook
from rowcall.web import ranges
from tests.browser.screens import find_faults
from tests.support.project import Project
from tests.support.tables import CLASSES, animals


def test_the_overview_follows_a_project_to_its_certificate_and_on(page, api):
    content, truth = animals(1500, spread=0.5)
    project = Project.create(api, content, "<b>pets</b>", classes=CLASSES, audit=False)
    for _ in range(4):
        project.work(20, truth)
    page.goto(project.path)
    expect(page.locator("#outlook")).to_contain_text("Estimate")
    assert page.evaluate("Chart.getChart('curve').data.datasets[0].data.at(-1).x") >= 60
    left = ranges.answers_left(Outlook(**project.settle()["outlook"]))
    expect(page.locator(".headline")).to_contain_text(f"should take {left} more answers")
    expect(page.locator("#default-target")).to_be_visible()

    page.once("dialog", lambda question: question.accept())
    page.click("#audit-now")
    expect(page.locator(".badge.auditing")).to_be_visible()
    expect(page.locator("#rounds")).to_contain_text("The model is frozen.")
    while project.settle()["state"] != "certified":
        assert project.work(20, truth)

    expect(page.locator("#certificate")).to_contain_text("with 95% confidence")
    assert find_faults(page) == []
    with page.expect_download() as download:
        page.click("#download-certificate")
    saved = download.value.path().read_text()
    assert "&lt;b&gt;pets&lt;/b&gt;" in saved
    limits = project.get("/certificate")["limits"]
    assert page.locator(".limits li").all_inner_texts() == limits
    assert all(limit in html.unescape(saved) for limit in limits)

    page.get_by_role("link", name="Label", exact=True).click()
    expect(page.get_by_text("The labeling is done")).to_be_visible()
    page.get_by_role("link", name="See the overview").click()
    page.wait_for_load_state()
    page.fill("#target", "99.5")
    page.keyboard.press("Enter")

    expect(page.locator("#certificate")).to_be_hidden()
    assert project.get()["target_accuracy"] == 0.995
    expect(page.locator("#default-target")).to_be_hidden()


def test_the_overview_lists_each_batchs_certificate(page, api):
    (content, truth), (more, new) = animals(300, spread=0.3), animals(1, seed=1)
    project = Project.create(api, content, classes=CLASSES)
    project.certify(truth)
    project.append(more)
    page.goto(project.path)
    expect(page.locator("#certificates")).to_contain_text("1 to 300")
    expect(page.locator("#certificate, #withdrawn")).to_have_count(0)

    project.certify(truth + new)

    expect(page.locator("#certificate")).to_contain_text("rows 1 to 301")
    expect(page.locator("#certificates").get_by_text("Stands")).to_have_count(2)
    assert find_faults(page) == []
