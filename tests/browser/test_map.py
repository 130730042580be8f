from playwright.sync_api import expect

from tests.support.project import Project
from tests.support.tables import CLASSES, animals

SHAPES = """Chart.getChart("points").getSortedVisibleDatasetMetas()
    .flatMap((set) => set.data.map((point) => point.options.pointStyle))"""
COLOURS = """Chart.getChart("points").getSortedVisibleDatasetMetas()
    .flatMap((set) => set.data.slice(0, 1).map((point) => point.options.backgroundColor))"""
FIRST_POINT = """(({ x, y }, { row }) => ({ x, y, row }))(
    Chart.getChart("points").getDatasetMeta(0).data[0],
    Chart.getChart("points").data.datasets[0].data[0])"""


def test_the_map_shows_the_rows_round_by_round_and_opens_one(page, api):
    content, truth = animals(200)
    project = Project.create(api, content, classes=CLASSES, method="autoasl", audit=False)
    for _ in range(4):
        project.work(15, truth)
    project.settle()

    page.goto(f"{project.path}/map")

    expect(page.locator("#map-status")).to_contain_text("200 rows, placed in round 5")
    shapes = page.evaluate(SHAPES)
    assert shapes.count("rect") + shapes.count("triangle") == 60
    assert {"triangle", "rectRot", "crossRot"} <= set(shapes)
    page.locator("#round").fill("1")
    assert sorted(page.evaluate(SHAPES)) == ["circle"] * 185 + ["rect"] * 15
    page.get_by_label("Class to pick out").select_option(CLASSES[0])
    chosen, *faded = page.evaluate(COLOURS)
    assert len(set(faded)) == 1
    assert chosen not in faded
    point = page.evaluate(FIRST_POINT)
    page.locator("#points").click(position={"x": point["x"], "y": point["y"]})
    page.wait_for_url("**/rows/*")
