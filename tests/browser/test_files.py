import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from playwright.sync_api import expect

from tests.browser.screens import (
    choose_file,
    click,
    csv_file,
    press,
    save,
    shown_row,
    wait_until_saved,
)
from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals, to_csv


def workbook(sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return file.getvalue()


def test_each_format_offers_its_own_options_and_a_leak_can_be_left_out(page, api):
    options, parquet = page.locator("[name^='read.']"), io.BytesIO()
    pq.write_table(pa.table({"stored": [1, 2]}), parquet)
    page.goto("/projects/new")
    for content, column in ((parquet.getvalue(), "stored"), (b'{"lined": 1}\n' * 2, "lined")):
        choose_file(page, content, "table")
        expect(page.get_by_label(f"Include {column}")).to_be_checked()
        assert options.count() == 0

    rows = [[f"K-{n:04}", n % 7, f"code {n % 3}", CLASSES[n % 3] * (n < 60)] for n in range(90)]
    pets = [["ref", "age", "leak", "label"], *rows]
    choose_file(page, workbook({"Notes": [["a", "b"], [1, 2]], "Empty": [], "Pets": pets}))
    page.locator("#sheet").select_option("Empty")
    expect(page.locator("#read-problem")).to_be_visible()
    page.locator("#sheet").select_option("Pets")
    expect(page.locator("#warnings")).to_contain_text("ref: This looks like a key")
    assert options.count() == 2
    page.locator("#label_column").select_option("label")
    page.locator("#id_column").select_option("ref")
    expect(page.locator("#warnings")).to_contain_text("leak: This column gives the label away")
    page.get_by_label("Include leak").uncheck()
    click(page, "Start labeling")

    shown_row(page)
    (made,) = ok(api.get("/projects")).json()
    assert len(Project(api, made["id"]).labels(source="imported")) == 60
    columns = Project(api, made["id"]).get("/columns")
    assert [each["name"] for each in columns if not each["included"]] == ["leak"]
    assert (made["rows"], made["id_column"]) == (90, "ref")


def test_descriptions_are_typed_with_the_classes_and_outlast_a_mistake(page, api):
    page.goto("/projects/new")
    choose_file(page, animals(30)[0])
    page.get_by_label("Classes, one on each line").fill("Bills\nBills: water\nLOC:city\nOther")
    box = page.get_by_label("Descriptions of the classes")
    good = 'bills: Such as: <b>rent</b>\n\n"Bills: water": The utility\nLOC:city: A town\n'
    for line, cause in (
        ("Ohter: The rest", '"Ohter", but no such class'),
        ("The rest", 'Start the description "The rest" with its class'),
        ("LOC:city: Again", '"LOC:city" has two descriptions'),
    ):
        box.fill(good + line)
        click(page, "Start labeling")
        expect(page.locator("#start-problem")).to_contain_text(cause)
        expect(box).to_have_value(good + line)
    box.fill(good)
    with page.expect_response("**/preview?*"):
        page.locator("#separator").select_option("Comma")
    expect(page.locator("#separator option").first).to_have_text("Detect")
    click(page, "Start labeling")

    expect(page.locator("#classes button").first).to_contain_text("Such as: <b>rent</b>")
    (made,) = ok(api.get("/projects")).json()
    assert [(c["name"], c["description"]) for c in Project(api, made["id"]).get("/classes")] == [
        ("Bills", "Such as: <b>rent</b>"),
        ("Bills: water", "The utility"),
        ("LOC:city", "A town"),
        ("Other", ""),
    ]


def test_rows_and_labels_are_added_later_and_exported_by_filter(page, api):
    project = Project.create(api, animals(30)[0], classes=CLASSES, id_column="tag")
    page.goto(f"{project.path}/settings/data")
    rows, labels = page.locator("#rows"), page.locator("#labels")
    rows.get_by_label("File with more rows").set_input_files(csv_file(b"other\n1\n"))
    click(rows, "Append rows")
    expect(rows.get_by_role("alert")).to_contain_text('no column "tag"')
    rows.get_by_label("File with more rows").set_input_files(csv_file(animals(5, first_id=30)[0]))
    save(rows, "Append rows")
    expect(page.locator("#imports li").first).to_contain_text("Rows added: 5.")

    made_elsewhere = to_csv(["tag", "kind"], [["A-00033", "fox"], ["A-00001", "dog"]])
    labels.get_by_label("File with labels").set_input_files(csv_file(made_elsewhere))
    expect(labels.get_by_label("Its column with labels")).to_have_value("kind")
    save(labels, "Import labels")
    project.settle()
    project.answer({1: "cat"})
    project.settle()
    page.goto(project.path)
    expect(page.locator("#last-import")).to_contain_text("Labels imported: 2.")

    click(page, "Export")
    page.get_by_label("Format").select_option("JSON Lines")
    page.get_by_label("The file", exact=True).check()
    page.get_by_label("Confidence from").select_option("90%")
    page.get_by_label("Probabilities").check()
    table = download(page, "Download the table")
    assert [(row["tag"], row["rowcall_label"]) for row in table] == [
        ("A-00001", "dog"),
        ("A-00033", "fox"),
    ]
    assert "rowcall_p_cat" in table[0]
    click(page, "Export")
    assert [entry["label"] for entry in download(page, "Answer log")] == ["fox", "dog", "cat"]


def download(page, button):
    with page.expect_download() as started:
        click(page, button)
    return [json.loads(line) for line in started.value.path().read_text().splitlines()]


def test_an_export_that_cannot_be_made_says_why(page, api):
    content = to_csv(["text", "n"], [["long " * 8000, 1], ["short", 2]])
    page.goto(Project.create(api, content, classes=CLASSES).path)
    click(page, "Export")
    page.get_by_label("Format").select_option("Excel workbook")
    click(page, "Download the table")
    expect(page.locator("#export-menu").get_by_role("alert")).to_contain_text("32,767")


def test_a_second_file_replaces_one_that_is_still_on_its_way(page):
    page.goto("/projects/new")
    page.route("**/projects/new", lambda _: None, times=1)
    with page.expect_request("**/projects/new"):
        choose_file(page, b"first,b\n1,2\n")
    choose_file(page, b"second,b\n1,2\n")
    expect(page.get_by_label("Include second")).to_be_checked()


def test_the_owner_meets_the_notes_on_rows_that_the_preview_did_not_reach(page):
    lines = ["n,size", *(f"{n},{n % 9}" for n in range(3000)), "", "Total,12"]
    page.goto("/projects/new")
    page.route("**/preview?whole=true", lambda _: None)
    choose_file(page, "\n".join(lines).encode())
    page.locator("#class-names").fill("\n".join(CLASSES))
    expect(page.get_by_text("looks like totals")).to_be_hidden()
    click(page, "Start labeling")

    expect(page.locator("#report")).to_contain_text("Empty rows were skipped: 1")
    press(page, "1")
    wait_until_saved(page)
    expect(page.locator("#report")).to_contain_text('below the rows: line 3003 ("Total | 12")')
    page.get_by_role("link", name="Overview", exact=True).click()
    expect(page.locator("#last-import")).to_contain_text('below the rows: line 3003 ("Total | 12")')
    expect(page.locator("#last-import")).to_be_in_viewport(ratio=1)


def test_a_file_of_one_column_is_said_to_have_no_separator(page):
    page.goto("/projects/new")
    choose_file(page, b"text\nmy card is late\nwhere is it\n")
    expect(page.locator("#separator :checked")).to_have_text("None, one column (detected)")
