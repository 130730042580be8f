"""The Overview's ranges."""

import pytest
from playwright.sync_api import expect

from tests.browser.screens import find_faults
from tests.support.project import Project
from tests.support.records import store_outlooks
from tests.support.tables import CLASSES, animals

OLD = {"estimated_accuracy": 0.9, "target_accuracy": 0.95, "answers_left": 77}
TOO_EARLY = "Too early to tell"


@pytest.fixture
def project(api):
    return Project.create(api, animals(60)[0], classes=CLASSES, target_accuracy=0.95, audit=False)


def ranged(low, high, least=None, most=None):
    ends = {"accuracy_low": low, "accuracy_high": high}
    return OLD | ends | {"answers_left_low": least, "answers_left_high": most}


def test_with_no_range_it_is_too_early_and_the_controls_are_there(page, server, project):
    page.goto(project.path)
    expect(page.locator("#target-form")).to_be_visible()
    expect(page.locator("#audit-now")).to_be_visible()

    store_outlooks(server, project, {20: OLD})
    page.reload()

    expect(page.locator("h1")).to_have_text("It is too early to tell how many labels are right.")
    expect(page.locator("#outlook dd")).to_have_text([TOO_EARLY, "95%", TOO_EARLY])
    expect(page.locator("#curve, #trivial-target")).to_have_count(0)


def test_ranges_are_rounded_outwards(page, server, project):
    page.goto(project.path)
    for outlook, accuracy, left in [
        (ranged(0.829, 0.931, 129, 1301), "82% to 94%", "120 to 1,400"),
        (ranged(0.57, 0.7, 59, 300), "57% to 70%", "59 to 300"),
        (ranged(0.9869, 0.9991, 60, 60), "98.6% to 100%", "60"),
        (ranged(0.2, 0.6, 2590), "20% to 60%", "at least 2,500"),
    ]:
        store_outlooks(server, project, {100: outlook})

        expect(page.locator("#outlook dd")).to_have_text([accuracy, "95%", left])
        expect(page.locator("h1")).to_have_text(
            f"Probably {accuracy} of the labels are right, "
            f"and proving 95% should take {left} more answers."
        )

    store_outlooks(server, project, {100: ranged(0.2, 0.6)})
    expect(page.locator("h1")).to_contain_text("too early to tell how many answers are left")


def test_the_chart_draws_a_band_and_the_api_keeps_old_points(page, server, project):
    later = ranged(0.8009, 0.9401) | {"estimated_accuracy": None}
    store_outlooks(server, project, {5: {}, 20: OLD, 100: ranged(0.57, 0.9), 150: later})

    page.goto(project.path)

    assert [tuple(point.values()) for point in project.get("/overview")["curve"]] == [
        (20, 0.9, None, None),
        (100, 0.9, 0.57, 0.9),
        (150, None, 0.8009, 0.9401),
    ]
    drawn = page.evaluate(
        "Chart.getChart('curve').data.datasets.map((set) => [set.data, set.fill])"
    )
    assert [([(p["x"], p["y"]) for p in points], fill) for points, fill in drawn] == [
        ([(100, 57), (150, 80)], None),
        ([(100, 90), (150, 94.1)], "-1"),
        ([(0, 95), (150, 95)], None),
    ]


def test_the_owner_is_told_of_a_target_that_the_largest_class_meets(page, server, project):
    store_outlooks(server, project, {100: ranged(0.9, 0.99) | {"is_target_trivial": True}})

    page.goto(project.path)

    expect(page.locator("#trivial-target")).to_contain_text("Calling every row the largest class")
    assert find_faults(page) == []
    page.get_by_role("link", name="clear it").click()
    expect(page.locator("#percent")).to_have_value("95")
