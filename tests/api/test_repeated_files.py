"""Without ids, a file that comes again adds nothing."""

import pytest

from tests.support.importing import change, file_labels, imported, undo
from tests.support.project import Project, ok
from tests.support.tables import CLASSES, to_csv

HEADER = ["day", "payee", "amount", "label"]


def month(number, count=28):
    return [
        [f"2024-{number:02}-{day + 1:02}", f"Shop {day % 4}", f"{day}.50", ""]
        for day in range(count)
    ]


@pytest.fixture
def bank(owner):
    content = to_csv(HEADER, month(1))
    return Project.create(owner, content, classes=CLASSES, label_column="label", audit=False)


def test_a_file_is_known_under_another_name_and_saved_another_way(bank):
    imported(bank, "/rows", to_csv(HEADER, month(2)), "february.csv")
    for number, name in ((1, "table.csv"), (2, "february.csv")):
        lines = [
            f"{amount[:-1]};{payee} ;{day} 00:00:00" for day, payee, amount, _ in month(number)
        ]
        resaved = "\n".join(["amount;payee;day", *reversed(lines)]).encode("utf-16")

        report = imported(bank, "/rows", resaved, "copy.txt")

        assert (bank.get()["rows"], report["counts"]["known_rows"]) == (56, 28)
        assert f'repeats the file "{name}"' in report["detail"]
        assert "`" not in report["detail"]
    imported(bank, "/rows", resaved, again=True)
    assert bank.get()["rows"] == 84


def test_a_repeat_still_brings_its_new_labels(bank):
    rows = month(1)
    rows[2][3] = "fox"
    imported(bank, "/rows", to_csv(HEADER, rows[::-1]))
    assert (bank.get()["rows"], file_labels(bank)) == (28, {3: "fox"})


def test_equal_rows_in_another_order_keep_their_labels(owner):
    rows = [["a", "cat"], ["a", "dog"], ["b", "dog"]]
    project = Project.create(owner, to_csv(["word", "label"], rows), label_column="label")
    report = imported(project, "/rows", to_csv(["word", "label"], rows[::-1]))
    assert (report["counts"]["labels"], report["counts"]["added_rows"]) == (0, 0)


def test_an_overlap_is_added_and_counted(bank):
    report = imported(bank, "/rows", to_csv(HEADER, month(1)[20:] + month(2, 20)))
    assert (report["counts"]["added_rows"], report["counts"]["equal_rows"]) == (28, 8)
    assert "equal earlier ones: 8" in report["detail"]


def test_a_record_that_is_posted_twice_is_added_twice(bank):
    for _ in range(2):
        ok(bank.post("/rows", rows=[{"day": "2024-03-01", "payee": "Bus", "amount": "2.00"}]))
    assert bank.settle()["rows"] == 30
    assert bank.get()["last_import"]["counts"]["equal_rows"] == 0  # The table was not searched.


def test_the_report_gives_the_remedy_for_ids_that_start_again(owner):
    def counted(rows):
        return to_csv(["n", *HEADER], [[n, *row] for n, row in enumerate(rows, 1)])

    project = Project.create(owner, counted(month(1, 20)), classes=CLASSES, id_column="n")
    detail = imported(project, "/rows", counted(month(2)))["detail"]
    assert "differ: 20" in detail
    assert "undo this import, clear the id column" in detail

    ok(undo(project))
    ok(change(project, id_column=None))

    assert imported(project, "/rows", counted(month(2)))["counts"]["added_rows"] == 28
