import pytest

from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, animals, to_csv


def send(project, path, content, **form):
    return project.request("POST", path, files={"file": ("more.csv", content)}, data=form)


def test_rows_are_added_once_by_id_and_a_changed_row_is_reported(learned):
    content, truth = animals(700, seed=1, first_id=300)
    for _ in range(2):
        ok(send(learned, "/rows", content))
        assert learned.settle()["rows"] == 1000
    assert learned.get()["last_import"]["counts"]["known_rows"] == 700
    right = [
        item["label"] == label for item, label in zip(learned.labels()[300:], truth, strict=True)
    ]
    assert sum(right) > 630
    stored = learned.get("/rows/1")["cells"]

    rows = [stored | {"coat": "pink", "label": "dog"}, stored | {"tag": "B-1", "label": "FOX"}]
    ok(learned.post("/rows", rows=rows))

    report = learned.settle()["last_import"]
    assert (report["counts"]["added_rows"], report["counts"]["changed_ids"]) == (1, ["A-00000"])
    assert '"A-00000"' in report["detail"]
    assert learned.get("/rows/1")["cells"] == stored
    assert learned.label_of(1) == (stored["label"], "imported")
    assert learned.label_of(1001) == ("fox", "imported")


def test_columns_are_matched_by_name(project):
    ok(send(project, "/rows", b"coat;height;weight;tag\nred;1.5;2.5;Z\nred;3.5;4.5;Y\n"))

    assert project.settle()["rows"] == 302
    cells = project.get("/rows/301")["cells"]
    assert list(cells.items()) == [
        ("tag", "Z"),
        ("weight", "2.5"),
        ("height", "1.5"),
        ("coat", "red"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"tag,weight,coat\nZ,1,red\n", 'no column "height"'),
        (b"tag,weight,height,coat,age\nZ,1,2,red,3\n", '"age", and its cells would be lost'),
        (b"tag,weight,height,coat,label\nZ,1,2,red,owl\n", '"owl"'),
        (b"tag;weight;height;coat\n" + b"Z;1,25;2,5;red\n" * 30, "1,25"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(learned, content, cause):
    assert cause in refusal(send(learned, "/rows", content), 422)
    assert learned.settle()["rows"] == 300


def test_a_failed_append_leaves_the_project_as_it_was(learned):
    ok(send(learned, "/rows", b"tag,weight,height,coat\nZ,1,2,red\nZ,3,4,red\n"))

    status = learned.settle()

    assert (status["state"], status["rows"]) == ("labeling", 300)
    assert "Data rows 1 and 2 have the same id" in status["last_import"]["detail"]


def test_labels_made_elsewhere_are_imported_by_id(learned):
    learned.answer({101: "dog"})
    ok(
        send(
            learned,
            "/labels",
            b"key,kind\nA-00099,fox\nA-00100,fox\n",
            id_column="key",
            label_column="kind",
        )
    )
    learned.settle()
    assert [learned.label_of(row) for row in (100, 101)] == [("fox", "imported"), ("dog", "human")]

    ok(send(learned, "/labels", b"tag,label\nA-00200,cat\nnobody,cat\n"))

    assert '"nobody"' in learned.settle()["last_import"]["detail"]
    assert learned.label_of(201)[1] != "imported"


def test_without_ids_labels_are_imported_by_row_number(project):
    ok(send(project, "/labels", to_csv(["row", "label"], [[300, "cat"], [1, "dog"]])))
    project.settle()

    assert [item["row"] for item in project.labels(source="imported")] == [1, 300]


def test_appended_rows_continue_the_stream_of_sls2(owner):
    content, truth = animals(150)
    settings = {"method": "sls2", "method_settings": {"starting_labels": 30, "budget": 100}}
    project = Project.create(owner, content, classes=CLASSES, audit=False, **settings)
    while project.work(20, truth):
        pass
    assert project.settle()["state"] == "finished"
    more, more_truth = animals(300, seed=2, spread=1.5)

    ok(send(project, "/rows", more))

    project.settle()
    assert all(item["label"] for item in project.labels())
    assert any(item["row"] > 150 for item in project.labels(source="self_labeled"))
    assert min(project.work(20, truth + more_truth)) > 150
