import pytest

from tests.support.project import Project, ok, refusal, upload
from tests.support.tables import CLASSES, animals, to_csv

TABLE = animals(40, labeled=20)[0]


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        (b"", {"classes": CLASSES}, "empty"),
        (TABLE, {}, "at least two classes"),
        (TABLE, {"classes": ["cat"]}, "classes: List should have at least 2"),
        (TABLE, {"classes": ["cat", " CAT"]}, '"CAT" is named twice'),
        (TABLE, {"classes": CLASSES, "descriptions": {"owl": "Hoots"}}, '"owl", but no such class'),
        (TABLE, {"label_column": "label", "descriptions": {"owl": ""}}, '"owl", but no such class'),
        (TABLE, {"classes": CLASSES, "descriptions": {"cat": "", "cat ": ""}}, "is named twice"),
        (TABLE, {"classes": CLASSES, "descriptions": {"cat": "x" * 20_001}}, "descriptions.cat"),
        (TABLE, {"classes": CLASSES, "descriptions": {"cat": "\0"}}, "NUL"),
        (TABLE, {"label_column": "kind"}, 'no column "kind". Its columns are "tag"'),
        (TABLE, {"label_column": "label", "classes": ["cat", "dog"]}, 'the label "fox"'),
        (TABLE, {"label_column": "label", "id_column": "label"}, "different columns"),
        (TABLE, {"classes": CLASSES, "label_values": {"x": "owl"}}, '"owl" is not among'),
        (TABLE, {"classes": CLASSES, "label_values": {"Cat": None}}, '"cat" is a class, so'),
        (TABLE, {"label_values": {"a": "b", "b": "c"}}, '"b" is a class, so'),
        (TABLE, {"label_values": {"a": None, "A ": "b"}}, "is named twice"),
        (TABLE, {"label_values": {" ": "b"}}, "a blank is no label"),
        (TABLE, {"classes": CLASSES, "method": "magic"}, 'no method "magic"'),
        (TABLE, {"classes": CLASSES, "method": "sls2", "method_settings": {"tau": 7}}, "tau"),
        (TABLE, {"classes": CLASSES, "target_accuracy": 95}, "target_accuracy"),
        (TABLE, {"classes": CLASSES, "sead": 1}, "sead: there is no such setting"),
        (b"label\ncat\ndog\n", {"label_column": "label"}, "no column to learn from"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_changes_nothing(server, content, settings, cause):
    api = server.client("hopeful", admin=True)

    assert cause in refusal(upload(api, content, **settings), 422)
    assert ok(api.get("/projects")).json() == []


def test_settings_must_be_json(owner):
    reply = owner.post("/projects", data={"settings": "{classes"}, files={"file": ("t.csv", TABLE)})

    assert "Invalid JSON" in refusal(reply, 422)


def test_a_fault_far_down_fails_the_import_and_leaves_no_rows(owner):
    rows = [[n % 97, "cat" if n % 2 else "dog"] for n in range(9000)] + [[1, "owl"]]

    project = Project.create(
        owner, to_csv(["size", "label"], rows), label_column="label", classes=["cat", "dog"]
    )

    status = project.get()
    assert (status["state"], status["rows"]) == ("failed", 0)
    assert 'Data row 9001 has the label "owl"' in status["detail"]
    assert project.labels() == []
    assert ok(project.post("/queue", count=1)).json()["reason"] == status["detail"]


def test_spellings_of_a_label_are_one_class(owner):
    labels = ["Yes", "yes ", "Yes", "1", "1.0", "NA", "", "10", "2"]
    content = to_csv(["size", "label"], [[n * n, label] for n, label in enumerate(labels)])

    project = Project.create(owner, content, label_column="label", audit=False)

    assert project.get()["classes"] == ["1", "2", "10", "Yes"]
    given = [item["label"] for item in project.labels(source="imported")]
    assert given == ["Yes", "Yes", "Yes", "1", "1", "10", "2"]
    assert '"NA" were read as blank: 1.' in project.get()["last_import"]["detail"]


def descriptions_of(project):
    return {each["name"]: each["description"] for each in project.get("/classes")}


@pytest.mark.parametrize("source", [{"classes": CLASSES}, {"label_column": "label"}])
def test_classes_are_described_in_any_spelling(owner, source):
    descriptions = {" CAT": "Purrs:\n<b>often</b>", "fox": "x" * 20_000}

    project = Project.create(owner, TABLE, descriptions=descriptions, **source)

    assert descriptions_of(project) == {"cat": descriptions[" CAT"], "dog": "", "fox": "x" * 20_000}


def test_a_described_class_may_first_appear_far_down_but_must_appear(owner):
    rows = [[n % 97, {0: "cat", 1: "dog", 9000: "Owl"}.get(n, "")] for n in range(9001)]
    content, before = to_csv(["size", "label"], rows), len(ok(owner.get("/projects")).json())

    reply = upload(owner, content, label_column="label", descriptions={"owl": "", "olw": ""})
    assert '"olw", but no such class. The classes are "cat", "dog", "Owl".' in refusal(reply, 422)
    assert len(ok(owner.get("/projects")).json()) == before

    project = Project.create(owner, content, label_column="label", descriptions={"owl": "Hoots"})
    assert descriptions_of(project) == {"cat": "", "dog": "", "Owl": "Hoots"}
    assert project.label_of(9001) == ("Owl", "imported")


def labeled(*labels, first=0):
    return to_csv(["size", "label"], [[n * n, label] for n, label in enumerate(labels, first)])


def test_label_values_hold_for_later_files_and_outlast_a_renaming(owner):
    values = {"apca": "APAC", "NA": "NA", "TBD": None, "EMEA": "EU", "[1, 2]": None}
    content = labeled("EU", "APCA", "NA", "tbd", "-", '["APAC"]')
    project = Project.create(owner, content, label_column="label", label_values=values)
    assert project.get()["classes"] == ["APAC", "EU", "NA"]
    assert '"tbd", "-" were read as blank: 2.' in project.get()["last_import"]["detail"]

    apac = project.get("/classes")[0]["id"]
    ok(project.request("PATCH", f"/classes/{apac}", json={"name": "Asia"}))
    more = labeled("TBD", "Apca", "EMEA", "--", "NA", "[1, 2]", first=6)
    ok(project.request("POST", "/rows", files={"file": ("more.csv", more)}))
    project.settle()

    given = {item["row"]: item["label"] for item in project.labels(source="imported")}
    assert given == {1: "EU", 2: "Asia", 3: "NA", 6: "Asia", 8: "Asia", 9: "EU", 11: "NA"}


@pytest.mark.parametrize(("late", "classes"), [("+", ["x", "+", "-"]), ("y", ["x", "y"])])
def test_the_whole_file_decides_whether_a_dash_is_a_class(owner, late, classes):
    project = Project.create(owner, labeled("x", "-", *[""] * 3000, late), label_column="label")

    assert project.get()["classes"] == classes
