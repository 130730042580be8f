"""The label column and the id column are chosen after the start."""

import pytest

from tests.support.importing import change, file_labels, imported, send, undo
from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, animals, other_than, to_csv

ROWS = [
    [7, 1.0, "cat", "", "x"],
    [5, 2.0, "DOG", "fox", "x"],
    [1, 3.0, "TBD", "cat", ""],
    [2, 4.0, "", "", "y"],
]


@pytest.fixture
def small(owner):
    content = to_csv(["id", "size", "first", "second\nguess", "group"], ROWS)
    return Project.create(owner, content, classes=CLASSES, audit=False)


def included(project):
    return [each["name"] for each in project.get("/columns") if each["included"]]


def test_a_label_column_gives_file_labels_and_is_hidden(small):
    small.answer({1: "fox"})

    assert ok(change(small, label_column="first")).json()["label_column"] == "first"

    assert file_labels(small) == {2: "dog"}
    first = small.get("/rows/1")
    assert (first["label"], first["source"], first["file_label"]) == ("fox", "human", "cat")
    assert '1 ("TBD")' in small.get()["last_import"]["detail"]
    assert small.get()["classes"] == CLASSES
    assert {each["cells"]["first"] for each in ok(small.post("/queue")).json()["rows"]} == {""}
    ok(small.post("/predict", rows=[{"id": "9", "size": "1", "second\nguess": "", "group": ""}]))


def test_changing_or_clearing_it_takes_its_labels_along_and_can_be_undone(small):
    imported(small, "/labels", b"row,label\n1,fox\n4,fox\n")
    ok(change(small, label_column="first"))
    assert file_labels(small) == {1: "cat", 2: "dog", 4: "fox"}

    ok(change(small, label_column="second\r\nguess"))
    assert file_labels(small) == {1: "fox", 2: "fox", 3: "cat", 4: "fox"}
    ok(change(small, label_column=None))
    assert file_labels(small) == {1: "fox", 4: "fox"}

    assert included(small) == ["id", "size", "group"]

    cleared, changed, chosen, *_ = small.get("/imports")
    assert ok(undo(small, cleared["id"])).json()["label_column"] == "second\nguess"
    assert file_labels(small) == {1: "fox", 2: "fox", 3: "cat", 4: "fox"}
    assert ok(undo(small, changed["id"])).json()["label_column"] == "first"
    assert file_labels(small) == {1: "cat", 2: "dog", 4: "fox"}
    assert ok(undo(small, chosen["id"])).json()["label_column"] is None
    assert (file_labels(small), len(included(small))) == ({1: "fox", 4: "fox"}, 5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"label_column": "group"}, '"x", "y", and none of that is a class'),
        ({"label_column": "nothing"}, 'no column "nothing"'),
        ({"id_column": "second\nguess"}, "Data row 1 has no id .* More rows without one: 4"),
        ({"id_column": "first", "label_column": "first"}, "different columns"),
    ],
)
def test_a_column_that_will_not_do_is_refused_and_nothing_changes(small, settings, cause):
    before = small.get()
    detail = refusal(change(small, name="Other", **settings), 422)
    assert all(part in detail for part in cause.split(" .* ")), detail
    assert small.get() == before


def test_an_id_column_is_set_and_cleared(project):
    more = animals(310)[0]
    assert "have the same id" in refusal(change(project, id_column="weight"), 422)

    ok(change(project, id_column="tag"))
    assert project.labels()[0]["id"] == "A-00000"
    assert imported(project, "/rows", more)["counts"]["added_rows"] == 10

    ok(change(project, id_column=None))
    assert "id" not in project.labels()[0]


def test_a_certificate_goes_when_a_new_label_column_changes_its_labels(owner):
    content, truth = animals(400, spread=0.4)
    header, *rows = (line.split(",") for line in content.decode().splitlines())
    rows = [[*row, other_than(label)] for row, label in zip(rows, truth, strict=True)]
    content = to_csv([*header, "guess"], rows)
    settings = {"classes": CLASSES, "target_accuracy": 0.8, "excluded_columns": ["guess"]}
    project = Project.create(owner, content, **settings)
    project.certify(truth)
    certificate = project.get("/certificate")
    ok(change(project, id_column="tag"))
    assert project.settle()["certificate"] == certificate

    ok(change(project, label_column="guess"))

    assert project.settle()["certificate"] is None
    assert not any(each["stands"] for each in project.get("/certificates"))


@pytest.mark.parametrize("name", ["id", "ID"])
def test_labels_are_matched_on_a_column_of_the_project_that_is_no_key(small, name):
    imported(small, "/labels", to_csv([name, "label"], [[1, "cat"], [2, "dog"]]), id_column=name)
    assert file_labels(small) == {3: "cat", 4: "dog"}


def test_labels_are_not_matched_on_a_column_that_repeats(small):
    ok(send(small, "/labels", b"group,label\ny,cat\n", id_column="group"))
    assert "cannot tell its rows apart" in small.settle()["last_import"]["detail"]
    assert file_labels(small) == {}


def test_any_other_column_holds_row_numbers(small):
    report = imported(small, "/labels", b"n,label\n1,cat\n", id_column="n")
    assert (file_labels(small), "row numbers" in report["detail"]) == ({1: "cat"}, True)


def test_a_column_named_row_holds_row_numbers_beside_ids_too(small):
    ok(change(small, id_column="id"))
    imported(small, "/labels", b"row,label\n1,cat\n", id_column="row")
    imported(small, "/labels", b"key,label\n2,dog\n", id_column="key")
    assert file_labels(small) == {1: "cat", 4: "dog"}


def test_the_projects_own_column_named_row_comes_first(owner):
    project = Project.create(owner, b"row,size\n2,5\n1,6\n", classes=CLASSES)
    imported(project, "/labels", b"row,label\n1,cat\n", id_column="row")
    assert file_labels(project) == {2: "cat"}


def test_an_annotator_is_not_told_the_values_of_the_label_column(server, owner):
    values = {"ask Kim": None}
    content = b"size,label\n1,cat\n2,dog\n3,ask Kim\n"
    project = Project.create(owner, content, label_column="label", label_values=values)
    with server.client("valued") as annotator:
        ok(project.request("PUT", "/members/valued", json={"role": "annotator"}))
        assert Project(annotator, project.id).get()["label_values"] == {}
    assert project.get()["label_values"] == values


def test_labels_that_an_append_gave_known_rows_go_with_their_column(owner):
    def table(*labels):
        return to_csv(["id", "size", "label"], [[n, n, each] for n, each in enumerate(labels, 1)])

    settings = {"classes": CLASSES, "label_column": "label", "id_column": "id"}
    project = Project.create(owner, table("cat", "", ""), **settings)
    imported(project, "/labels", b"id,label\n3,dog\n")
    imported(project, "/rows", table("dog", "fox", "cat"))
    assert file_labels(project) == {1: "dog", 2: "fox", 3: "cat"}

    ok(change(project, label_column=None))

    assert file_labels(project) == {3: "dog"}


def more(*labels):
    rows = [[20 + n, 9, label, "", "x"] for n, label in enumerate(labels)]
    return to_csv(["id", "size", "first", "second\nguess", "group"], rows)


def test_what_a_chosen_column_left_out_is_no_label_in_later_files(small):
    ok(change(small, label_column="first"))
    small.settle()

    report = imported(small, "/rows", more("TBD", "fox"))

    assert file_labels(small) == {1: "cat", 2: "dog", 6: "fox"}
    assert '"TBD" were read as blank: 1' in report["detail"]
    assert '"owl"' in refusal(send(small, "/rows", more("owl")), 422)
    for each in small.get("/imports")[:2]:
        ok(undo(small, each["id"]))
    assert small.get()["label_values"] == {}


def test_label_values_are_changed_for_later_files(small):
    ok(change(small, label_column="group", label_values={"y": "cat"}))
    assert (file_labels(small), small.get()["label_values"]) == (
        {4: "cat"},
        {"y": "cat", "x": None},
    )
    assert "not among" in refusal(change(small, label_values={"x": "owl"}), 422)
    assert "must stay" in refusal(change(small, label_values={"Cat": None}), 422)
    assert "a blank" in refusal(change(small, label_values={" ": "cat"}), 422)

    ok(change(small, label_values={"X": "dog"}))
    imported(small, "/rows", more(""))

    assert file_labels(small) == {4: "cat", 5: "dog"}
