import os

from playwright.sync_api import expect

from tests.browser.screens import choose_file, click, find_faults, save, shown_row
from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals, to_csv

ODD_NAME = 'the "coat"\r\ncolour'
HEADER = ["id", ODD_NAME, "age", "kind"]


def pets(late=None):
    """More than a preview reads. `late` is the last row."""
    rows = [[n + 500, f"c{n % 5}", n % 11, CLASSES[n % 3] * (n < 30)] for n in range(2500)]
    return [*rows, late] if late else rows


def begin(page, content):
    page.goto("/projects/new")
    choose_file(page, content)


def started(page, api):
    click(page, "Start labeling")
    shown_row(page)
    (made,) = ok(api.get("/projects")).json()
    return Project(api, made["id"])


def test_a_file_with_a_late_fault_is_mended_and_every_entry_stays(page, api, tmp_path):
    file = tmp_path / "pets.csv"

    def choose(content):
        file.write_bytes(content)
        with page.expect_file_chooser() as chooser:
            page.get_by_label("Table file").click()
        chooser.value.set_files(file)

    page.goto("/projects/new")
    rows = [[1, "c1", 1, "dgo"], *pets([9, "c", 1, "cat", "extra", "cells"])]
    choose(to_csv(HEADER, rows))
    expect(page.locator("#read-problem")).to_contain_text("2504")
    expect(page.locator("#start")).to_be_disabled()
    page.get_by_label("Project name").fill("My pets")
    page.locator("#class-names").fill("cat\ndog\nfox")
    page.locator("#descriptions").fill("cat: Purrs")
    page.locator("#guidelines").fill("Look\nclosely")
    page.get_by_label("Meaning of dgo").select_option("Same as dog")
    page.locator("#id_column").select_option("")
    page.get_by_label("Kind of the").select_option("Text")
    page.get_by_label("Include age").uncheck()
    page.locator("[value=autoasl]").check()
    page.get_by_text("Advanced settings of AutoASL").click()
    page.locator("[name='autoasl.tau']").fill("0.8")

    choose(b"")
    expect(page.locator("#read-problem")).to_contain_text("empty")
    choose(b"other,columns\n1,2\n")
    expect(page.get_by_label("Include other")).to_be_checked()
    choose(to_csv(HEADER, rows[:-1]))
    expect(page.locator("#size")).to_have_text("2,501 rows, 4 columns")
    project = started(page, api)

    made, columns = project.get(), project.get("/columns")
    assert (made["name"], made["guidelines"]) == ("My pets", "Look\nclosely")
    assert (made["method"], made["method_settings"]) == ("autoasl", {"tau": 0.8})
    assert (made["label_column"], made["id_column"], made["classes"]) == ("kind", None, CLASSES)
    assert (columns[1]["kind"], columns[2]["included"]) == ("text", False)
    assert project.get("/classes")[0]["description"] == "Purrs"
    assert project.label_of(1) == ("dog", "imported")


def test_what_was_only_filled_in_follows_the_file_and_the_classes(page):
    begin(page, to_csv(["id", "category", "kind"], [[7, "a", "cat"], [8, "b", "dog"]]))
    labels = page.locator("#label_column")
    expect(labels).to_have_value("category")
    expect(page.locator("#id_column")).to_have_value("id")
    page.locator("#class-names").fill("cat\ndog")
    expect(labels).to_have_value("kind")
    expect(page.locator("#class-names")).to_be_focused()

    choose_file(page, animals(30, labeled=9)[0], "animals.csv")
    expect(page.get_by_label("Project name")).to_have_value("animals")
    expect(labels).to_have_value("label")
    labels.select_option("")
    page.locator("#class-names").fill("cat\ndog\nfox")
    expect(page.locator("#rivals")).to_contain_text("will learn from label")
    expect(labels).to_have_value("")


def test_the_labels_of_the_whole_file_are_counted_and_put_right(page, api):
    labels = ["EU"] * 9 + ["eu"] + ["APAC"] * 8 + ["NA"] * 7 + [""] * 2500 + ["-", "TBD", "APCA"]
    begin(page, to_csv(["size", "label"], [[n % 9, label] for n, label in enumerate(labels)]))

    items = page.locator("#label-values li")
    expect(items).to_contain_text(
        ["EU Also written eu 10", "APAC 8", "NA 7", "- 1", "TBD 1", "APCA A typo for APAC? 1"]
    )
    expect(items.locator(":checked")).to_have_text(["A class"] * 3 + ["No label"] * 2 + ["A class"])
    assert find_faults(page) == []
    page.get_by_label("Meaning of APCA").select_option("Same as APAC")
    page.get_by_label("Meaning of TBD").select_option("A class")
    project = started(page, api)

    assert project.get()["classes"] == ["APAC", "EU", "NA", "TBD"]
    assert project.label_of(len(labels)) == ("APAC", "imported")


def test_a_late_class_and_a_late_repeat_are_met_before_the_start(page, api):
    begin(page, to_csv(HEADER, pets([500, "c1", 3, "owl"])))
    page.locator("#class-names").fill("cat\ndog\nfox")
    expect(page.locator("#label-problem")).to_contain_text('"owl"')
    expect(page.locator("#id-note")).to_contain_text("rows 1 and 2501 have the same id")
    click(page, "Start labeling")
    expect(page.locator("#start-problem")).to_contain_text('"owl"')
    page.get_by_label("Meaning of owl").select_option("A class")
    page.locator("#id_column").select_option("id")
    click(page, "Start labeling")
    expect(page.locator("#start-problem")).to_contain_text("have the same id")
    page.locator("#id_column").select_option("")

    assert started(page, api).get()["classes"] == [*CLASSES, "owl"]


def test_a_start_that_no_refresh_came_before_still_takes_the_labels(page, api):
    page.route("**/preview?*", lambda _: None)
    begin(page, to_csv(HEADER, pets()))
    page.locator("#class-names").fill("cat\ndog\nfox")
    expect(page.locator("#checking")).to_be_visible()

    made = started(page, api).get()

    assert (made["label_column"], made["id_column"]) == ("kind", "id")


def test_a_reply_to_earlier_entries_is_dropped(page):
    held = []
    page.route("**/preview?whole=true", lambda route: held.append((route, route.fetch())), times=1)
    with page.expect_request("**/preview?whole=true"):
        begin(page, to_csv(HEADER, pets()))
    while not held:
        page.wait_for_timeout(20)
    page.locator("#label_column").select_option("age")
    expect(page.locator("#size")).to_have_text("2,500 rows, 4 columns")
    held[0][0].fulfill(response=held[0][1])
    page.locator("#id_column").select_option("")

    expect(page.locator("#label-values li")).to_have_count(11)
    expect(page.locator("#label_column")).to_have_value("age")


def test_enter_in_a_read_option_shows_the_file_read_that_way(page, api):
    lines = ["Report", "May", "city,size", *(f"Paris,{n}" for n in range(20)), "Šiauliai,3"]
    begin(page, "\n".join(lines).encode())
    page.locator("#class-names").fill("big\nsmall")
    expect(page.locator("#accents bdi")).to_have_text(["Šiauliai"])
    expect(page.locator("#set-aside li")).to_contain_text(["Report", "May"])
    expect(page.locator("#reading .notice", has_text="Report")).to_have_count(0)
    page.locator("#header-line").fill("4")
    page.locator("#header-line").press("Enter")

    expect(page.get_by_label("Include Paris")).to_be_checked()
    expect(page.locator("#header-line")).to_be_focused()
    page.locator("#encoding").select_option("cp1257")
    expect(page.locator("#accents")).to_contain_text("Å")
    assert ok(api.get("/projects")).json() == []
    page.get_by_label("The file has no header").check()
    expect(page.locator("#header-line")).to_have_value("0")


def test_a_file_that_changed_on_disk_is_asked_for_again(page, api, tmp_path):
    project, file = Project.create(api, animals(30)[0], classes=CLASSES), tmp_path / "more.csv"
    page.goto(f"{project.path}/settings/data")
    rows = page.locator("#rows")
    file.write_bytes(b"other\n1\n")
    rows.get_by_label("File with more rows").set_input_files(file)
    click(rows, "Append rows")
    expect(rows.get_by_role("alert")).to_contain_text("no column")

    file.write_bytes(animals(5, first_id=30, seed=1)[0])
    os.utime(file, (0, file.stat().st_mtime + 60))  # Chromium compares whole seconds.
    click(rows, "Append rows")
    expect(rows.get_by_role("alert")).to_contain_text("more.csv has changed")
    rows.get_by_label("File with more rows").set_input_files(file)
    save(rows, "Append rows")
    expect(page.locator("#imports li").first).to_contain_text("Rows added: 5.")


def test_a_typed_header_line_goes_with_the_lines_above_it(page):
    table = to_csv(HEADER, pets()[:40])
    begin(page, b"Report\r\nMay\r\n\r\n" + table)
    page.locator("#header-line").fill("4")
    with page.expect_response("**/preview*"):
        page.locator("#header-line").press("Enter")
    choose_file(page, b"Report\r\nJune\r\n\r\n" + table, "june.csv")
    expect(page.locator("#reading h2")).to_contain_text("june.csv")
    expect(page.locator("#header-line")).to_have_value("4")

    choose_file(page, table, "mended.csv")

    expect(page.locator("#reading h2")).to_contain_text("mended.csv")
    expect(page.locator("#size")).to_have_text("40 rows, 4 columns")
    expect(page.locator("#header-line")).to_have_value("")


def test_a_statement_without_a_header_shows_what_is_set_aside_and_can_keep_it(page, api):
    rows = "".join(f"2024-05-{day:02},Café {day},-{day}.50\n" for day in range(1, 21))
    begin(page, f"Statement for May\n\n{rows}Total,,-220.00\n".encode())
    expect(page.locator("#size")).to_have_text("20 rows, 3 columns")
    expect(page.locator("#set-aside li")).to_have_text(["Statement for May", "Total | -220.00"])
    expect(page.get_by_label("The file has no header")).to_be_checked()

    page.get_by_label("Keep totals, footers and extra headers as rows").check()
    expect(page.locator("#size")).to_have_text("21 rows, 3 columns")
    page.locator("[name=classes]").fill("fixed\nspare")

    assert started(page, api).get()["rows"] == 21
