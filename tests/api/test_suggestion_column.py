"""Another model's guesses in the table's own cells."""

import pytest

from tests.support.importing import change, file_labels, imported, send, undo
from tests.support.project import Project, ok, refusal, upload
from tests.support.suggesting import sources, stored, suggest
from tests.support.tables import CLASSES, animals, to_csv

HEADER = ["id", "size", "oracle", "sureness"]
ROWS = [
    ["a", 1, "cat", "0.9125"],
    ["b", 2, "DOG", "0,5"],
    ["c", 3, "wolf", "75 %"],
    ["d", 4, "", ""],
    ["e", 5, "fox", "1.5"],
    ["f", 6, "fox", "high"],
]
READ = {1: ("cat", 0.9125), 2: ("dog", 0.5), 5: "fox", 6: "fox"}
BOTH = {"suggestion_column": "oracle", "suggestion_confidence_column": "sureness"}


@pytest.fixture
def small(owner):
    return Project.create(
        owner, to_csv(HEADER, ROWS), classes=CLASSES, id_column="id", audit=False, **BOTH
    )


def left_out(project):
    return [each["name"] for each in project.get("/columns") if not each["included"]]


def test_the_columns_give_guesses_and_no_labels_and_stay_in_exports(server, small):
    assert stored(server, small, "oracle") == READ
    assert sources(small)["oracle"]["from_column"]
    assert '1 ("wolf")' in small.get()["last_import"]["detail"]
    assert file_labels(small) == {}
    assert [list(each.values())[2:4] for each in small.export()] == [row[2:] for row in ROWS]
    small.answer({1: "cat", 2: "dog"})
    small.settle()
    ok(small.post("/predict", rows=[{"size": "1"}]))
    removal = small.request("DELETE", f"/suggestions/{sources(small)['oracle']['id']}")
    assert "suggestion_column" in refusal(removal, 409)


def test_nothing_that_an_annotator_can_fetch_has_them(server, small):
    annotator = small.join(server, "blind")
    leased = ok(annotator.post("/queue", count=6))
    assert {name for each in leased.json()["rows"] for name in each["cells"]} == {"id", "size"}
    annotator.answer({1: "dog", 3: "dog"})
    small.settle()
    pages = f"{server.url}{small.path}"
    replies = [leased, annotator.api.get("/projects"), annotator.api.get(pages)]
    replies += [annotator.request("GET", path) for path in ("", "/columns", "/overview", "/rounds")]
    small.answer({3: "fox"})
    for api in (annotator.api, small.api):
        replies += [api.get(f"{pages}/label"), api.get(f"{pages}/label/answered/3")]
        replies.append(api.post(f"{pages}/label/deck?count=6"))

    for reply in replies:
        shown = [
            word for word in ("oracle", "sureness", "wolf", "0.9125") if word in ok(reply).text
        ]
        assert shown == [], reply.url
    assert "wolf" in ok(small.api.get(f"{pages}/rows")).text


def test_later_rows_may_bring_guesses_or_lack_the_columns(server, small):
    imported(small, "/rows", b"id,size\ng,7\n")
    imported(small, "/rows", b"id,size,oracle\nh,8,dog\n")
    imported(small, "/rows", b"i,9\n", read='{"header_line": 0}')
    ok(small.post("/rows", rows=[{"id": "j", "size": 1}, {"id": "k", "size": 1, "oracle": "cat"}]))
    assert stored(server, small, "oracle") == READ | {8: "dog", 11: "cat"}

    again = [["a", 1, "fox", "10%"], ["b", 2, "", ""], ["l", 1, "fox", 1]]
    counts = imported(small, "/rows", to_csv(HEADER, again))["counts"]

    assert (counts["added_rows"], counts["known_rows"], counts["changed_rows"]) == (1, 2, 0)
    news = {1: ("fox", 0.1), 8: "dog", 11: "cat", 12: ("fox", 1)}
    assert stored(server, small, "oracle") == READ | news
    ok(send(small, "/rows", to_csv(HEADER, [[name, 1, "cat", 80] for name in "xyz"])))
    assert "mostly holds no confidences" in small.settle()["last_import"]["detail"]


def test_rows_that_differ_only_in_their_guesses_are_a_repeat(server, owner):
    project = Project.create(owner, b"n,g\n1,cat\n2,dog\n", suggestion_column="g")
    assert imported(project, "/rows", b"n,g\n2,cat\n1,dog\n")["counts"]["added_rows"] == 0
    assert stored(server, project, "g") == {1: "dog", 2: "cat"}


@pytest.mark.parametrize("how", ["add", "rename", "label_values"])
def test_a_value_counts_once_it_is_a_class_and_sent_guesses_stay(server, small, how):
    imported(small, "/rows", b"id,size,oracle\ng,7,Wolf\n")
    ok(suggest(small, "oracle", {1: None, 2: "cat", 7: "cat"}))
    dog = small.get("/classes")[1]["id"]

    if how == "add":
        ok(small.post("/classes", name="wolf"))
    elif how == "rename":
        ok(small.request("PATCH", f"/classes/{dog}", json={"name": "wolf"}))
    else:
        ok(change(small, label_values={"wolf": "dog"}))

    new = ("dog" if how == "label_values" else "wolf", 0.75)
    assert stored(server, small, "oracle") == {2: "cat", 3: new, 5: "fox", 6: "fox", 7: "cat"}


def test_with_no_other_classes_they_come_from_the_column(server, owner):
    rows = [[n, ["Miete", "Bücher", "NA", "x" * 300][n % 4]] for n in range(2600)] + [[0, "Spät"]]
    project = Project.create(owner, to_csv(["n", "g"], rows), suggestion_column="g")
    assert project.get()["classes"] == ["Bücher", "Miete", "Spät"]
    assert sources(project)["g"]["rows"] == 1301

    ok(undo(project))
    imported(project, "/rows", b"n,g\n1,Miete\n2,Essen\n")
    assert project.get()["classes"] == ["Miete", "Essen"]
    assert stored(server, project, "g") == {1: "Miete", 2: "Essen"}


def test_columns_that_cannot_serve_are_refused_at_the_start_and_later(owner):
    content = to_csv([*HEADER, "score"], [[*row, 80 + row[1]] for row in ROWS])
    project = Project.create(owner, content, classes=CLASSES, id_column="id")
    for settings, cause in [
        ({"suggestion_column": "none"}, 'no column "none"'),
        ({"suggestion_column": "id"}, "must be different"),
        ({"suggestion_column": "oracle", "label_column": "oracle"}, "must be different"),
        ({"suggestion_confidence_column": "sureness"}, "needs a column of suggestions"),
        ({"suggestion_column": "size"}, "none of that is a class"),
        (BOTH | {"suggestion_confidence_column": "score"}, '"81", "82"'),
    ]:
        made = upload(owner, content, classes=CLASSES, id_column="id", **settings)
        assert cause in refusal(made, 422)
        assert cause in refusal(change(project, **settings), 422)
    assert "to learn from" in refusal(upload(owner, b"g\ncat\ndog\n", suggestion_column="g"), 422)
    ok(suggest(project, "oracle", {1: "fox"}))
    assert "Remove it first" in refusal(change(project, **BOTH), 409)
    assert project.get()["suggestion_column"] is None


def test_they_are_chosen_and_cleared_later_and_stay_out_of_the_model(server, owner):
    project = Project.create(owner, to_csv(HEADER, ROWS), classes=CLASSES)
    ok(change(project, suggestion_column="oracle"))
    assert stored(server, project, "oracle") == {1: "cat", 2: "dog", 5: "fox", 6: "fox"}
    ok(change(project, suggestion_confidence_column="sureness"))
    assert stored(server, project, "oracle") == READ

    assert (
        ok(change(project, suggestion_column=None)).json()["suggestion_confidence_column"] is None
    )

    assert (sources(project), left_out(project)) == ({}, ["oracle", "sureness"])


@pytest.mark.parametrize("settings", [{}, {"label_column": None}])
def test_file_labels_become_suggestions_and_an_undo_puts_them_back(server, learned, settings):
    labels = file_labels(learned)
    learned.answer({1: labels[1]})

    status = ok(change(learned, suggestion_column="label", **settings)).json()

    assert (status["label_column"], status["suggestion_column"]) == (None, "label")
    assert (file_labels(learned), stored(server, learned, "label")) == ({}, labels)
    assert sources(learned)["label"]["agreed"] == 1
    status = ok(undo(learned)).json()
    assert (status["label_column"], status["suggestion_column"]) == ("label", None)
    assert file_labels(learned) == {row: each for row, each in labels.items() if row > 1}
    assert (sources(learned), left_out(learned)) == ({}, [])


def test_suggestions_become_file_labels_and_an_undo_puts_them_back(server, small):
    ok(change(small, label_column="oracle", suggestion_column=None))
    assert (len(file_labels(small)), sources(small)) == (4, {})
    ok(undo(small))
    assert (file_labels(small), stored(server, small, "oracle")) == ({}, READ)


def test_turning_certified_file_labels_into_suggestions_withdraws_the_certificate(owner):
    content, truth = animals(600, labeled=600, spread=0.3)
    project = Project.create(owner, content, label_column="label", target_accuracy=0.9)
    project.certify(truth)

    ok(change(project, suggestion_column="label"))

    project.settle()
    first = project.get("/certificates")[0]
    assert (first["stands"], first["withdrawn"]) == (False, "The label column was changed.")


def test_a_former_column_stays_hidden_until_it_is_included(server, small):
    def seen():
        leased = ok(annotator.post("/queue", count=1)).json()["rows"]
        assert [*leased[0]["cells"]] == annotator.get()["columns"]
        return [*leased[0]["cells"]]

    annotator = small.join(server, "former")
    ok(change(small, suggestion_column=None))
    small.settle()
    assert seen() == ["id", "size"]
    ok(change(small, columns={"oracle": {"included": True}}))
    small.settle()
    assert seen() == ["id", "size", "oracle"]


def test_naming_the_confidences_keeps_the_guesses_that_came_later(server, small):
    ok(change(small, suggestion_confidence_column=None))
    imported(small, "/rows", b"id,size,oracle\nd,4,cat\n")
    assert stored(server, small, "oracle") == {1: "cat", 2: "dog", 4: "cat", 5: "fox", 6: "fox"}
    ok(change(small, suggestion_confidence_column="sureness"))
    assert stored(server, small, "oracle") == READ | {4: "cat"}


def test_guesses_follow_a_corrected_meaning_of_their_value(server, small):
    for meant in ("dog", "fox", None):
        ok(change(small, label_values={"wolf": meant}))
        assert stored(server, small, "oracle") == READ | ({3: (meant, 0.75)} if meant else {})


def test_a_class_that_a_rule_gives_outlives_the_first_file(owner):
    project = Project.create(owner, b"n,g\n1,Miete\n2,Esen\n3,Reise\n", suggestion_column="g")
    ok(project.post("/rules", conditions=[{"column": "n", "equals": 2}], label="Esen"))
    ok(undo(project))
    imported(project, "/rows", b"n,g\n1,Miete\n2,Essen\n")
    assert project.settle()["failure"] is None
    assert [(each["label"], each["rows"]) for each in project.get("/rules")] == [("Esen", 1)]
