"""Another model's guesses, sent as a list or as a file."""

import io
import random

import pyarrow as pa
import pyarrow.parquet as pq

from rowcall.db.models import GuessSource
from rowcall.domain.nouns import GuessKind
from rowcall.services.access import lock_project
from rowcall.services.intake.suggestions import MAX_ITEMS
from rowcall.services.stores import guesses
from rowcall.services.stores.suggestion_sources import MAX_SOURCES
from tests.support.importing import change, imported, send, undo
from tests.support.project import Project, ok, refusal, upload
from tests.support.suggesting import sources, stored, suggest
from tests.support.tables import CLASSES, animals, other_than


def send_file(project, content, source="old", **form):
    return send(project, "/suggestions", content, source=source, **form)


def class_id(project, name):
    return next(each["id"] for each in project.get("/classes") if each["name"] == name)


def test_a_source_s_guesses_are_replaced_row_by_row_and_it_can_be_removed(server, project):
    first = ok(suggest(project, "org/model ü", {1: ("cat", 0.9), 2: "DOG", 3: "fox"})).json()
    ok(suggest(project, "other", {1: "fox"}))
    second = ok(suggest(project, "org/model ü", {1: "dog", 3: None, 300: ("cat", 0)})).json()

    assert (first["stored"], second["stored"], second["blank"]) == (3, 2, 1)
    assert stored(server, project, "org/model ü") == {1: "dog", 2: "dog", 300: ("cat", 0)}
    assert project.get()["human_labels"] == 0
    ok(project.request("DELETE", f"/suggestions/{first['id']}"))
    assert {name: each["rows"] for name, each in sources(project).items()} == {"other": 1}
    refusal(project.request("DELETE", f"/suggestions/{first['id']}"), 404)


def test_bad_items_are_named_and_store_nothing(owner, project, learned):
    for labels, cause in [
        ({301: "cat"}, "no row 301"),
        ({2: "wolf"}, '"wolf" is not a class'),
        ({2: ("cat", 85)}, "items.1.confidence"),
        ({0: "cat"}, "items.1.row"),
    ]:
        assert cause in refusal(suggest(project, "old", {1: "cat"} | labels), 422)
    assert "source" in refusal(suggest(project, " ", {1: "cat"}), 422)
    assert "label" in refusal(project.post("/suggestions", source="a", items=[{"row": 1}]), 422)
    many = [{"row": 1, "label": "cat"}] * (MAX_ITEMS + 1)
    assert str(MAX_ITEMS) in refusal(project.post("/suggestions", source="a", items=many), 422)
    assert sources(project) == {}

    for number in range(MAX_SOURCES):
        last = ok(suggest(project, f"model {number}", {1: "cat"})).json()
    assert "at most 20" in refusal(suggest(project, "one more", {1: "cat"}), 409)
    ok(suggest(project, "model 0", {2: "cat"}))
    refusal(learned.request("DELETE", f"/suggestions/{last['id']}"), 404)
    ok(change(project, archived=True))
    assert "archived" in refusal(suggest(project, "model 0", {2: "cat"}), 409)
    failed = upload(
        owner, animals(2600, labeled=9)[0] + b"Z,1,1,,wolf", label_column="label", classes=CLASSES
    )
    assert "no rows yet" in refusal(
        suggest(Project(owner, failed.json()["id"]), "a", {1: "cat"}), 409
    )


def test_a_file_is_matched_by_id_or_row_number(server, learned):
    ok(suggest(learned, "old", {3: "cat", 4: "cat", 9: "cat"}))
    content = (
        "tag;label;confidence\nA-00000;Cat;0,5\nA-00001;dog;85%\nA-00002;not sure;1\nA-00003;;\n"
    )

    receipt = ok(send_file(learned, content.encode())).json()

    assert (receipt["stored"], receipt["blank"], receipt["no_class"]) == (2, 1, 1)
    assert receipt["no_class_values"] == ["not sure"]
    assert stored(server, learned, "old") == {1: ("cat", 0.5), 2: ("dog", 0.85), 9: "cat"}

    ok(send_file(learned, b"row,label,confidence\n7,fox,high\n", "b", confidence_column=""))
    assert stored(server, learned, "b") == {7: "fox"}
    file = io.BytesIO()
    pq.write_table(pa.table({"key": ["A-00005"], "y": ["dog"], "p": [0.25]}), file)
    names = {"id_column": "key", "label_column": "y", "confidence_column": "p"}
    ok(send_file(learned, file.getvalue(), "c", **names))
    assert stored(server, learned, "c") == {6: ("dog", 0.25)}


def test_a_bad_file_is_refused_whole(project):
    for content, cause in [
        (b"row,label\n1,cat\n301,dog\n", 'no row with the row number "301"'),
        (b"row,label\n1,cat\n1,dog\n", "same id"),
        (b"row,label\n1,wolf\n2,\n", "holds no class"),
        (b"row,guess\n1,cat\n", 'no column "label"'),
        (b"row,label,confidence\n1,cat,0.5\n2,dog,85\n", 'Data row 2 has "85"'),
    ]:
        assert cause in refusal(send_file(project, content), 422)
    assert '"p"' in refusal(send_file(project, b"row,label\n1,cat\n", confidence_column="p"), 422)
    assert "source" in refusal(send(project, "/suggestions", b"row,label\n1,cat\n"), 422)
    assert sources(project) == {}


def test_the_record_equals_a_count_by_hand_through_changes_of_the_classes(project):
    rng = random.Random(0)
    guessed = {row: rng.choice(CLASSES) for row in rng.sample(range(1, 301), 200)}
    answered = {row: rng.choice(CLASSES) for row in rng.sample(range(1, 301), 60)}
    ok(suggest(project, "old", guessed))
    imported(project, "/labels", f"row,label\n{min(guessed.keys() - answered)},cat\n".encode())
    project.answer(answered)

    def check(today, brought_back=None):
        own = {row: today[label] for row, label in guessed.items() if label in today}
        pairs = [(own[r], today[c]) for r, c in answered.items() if r in own and c in today]
        pairs = [each for each in pairs if each[0] != brought_back]  # As if it were new.
        record = sources(project)["old"]
        assert (record["rows"], record["checked"]) == (len(own), len(pairs))
        assert record["agreed"] == sum(a == b for a, b in pairs)
        assert record["classes"] == [
            {
                "name": name,
                "rows": list(own.values()).count(name),
                "checked": sum(a == name for a, _ in pairs),
                "agreed": pairs.count((name, name)),
                "missed": sum(a != b == name for a, b in pairs),
            }
            for name in project.get()["classes"]
        ]

    cat, dog, fox = (class_id(project, name) for name in CLASSES)
    check({name: name for name in CLASSES})
    ok(project.request("PATCH", f"/classes/{cat}", json={"retired": True}))
    check({"dog": "dog", "fox": "fox"})
    ok(project.request("PATCH", f"/classes/{cat}", json={"retired": False, "name": "puss"}))
    ok(project.post(f"/classes/{fox}/merge", into=dog))
    check({"cat": "puss", "dog": "dog", "fox": "dog"}, brought_back="puss")


def test_guesses_go_with_an_undone_import_and_never_reach_its_successor(server, project):
    imported(project, "/rows", animals(10, seed=1)[0])
    as_of = project.get()["as_of"]
    ok(suggest(project, "old", {1: "cat", 305: "dog"}))
    assert sources(project)["old"]["rows"] == 2
    ok(undo(project))
    imported(project, "/rows", animals(10, seed=2)[0])

    late = project.post(
        "/suggestions", source="old", as_of=as_of, items=[{"row": 305, "label": "dog"}]
    )

    assert "undone" in refusal(late, 409)
    assert (stored(server, project, "old"), sources(project)["old"]["rows"]) == ({1: "cat"}, 1)


def test_the_overview_names_an_llm_and_counts_rules_for_those_who_may_pull(server, project):
    ok(suggest(project, "old", {1: "cat"}))
    with server.database.write() as session:
        own = lock_project(session, project.id)
        guessed = guesses.of([1, 2], class_id(project, "dog"))
        guesses.write(session, guesses.named(session, own, GuessKind.LLM, "tiny-llm"), guessed)
        session.add(rule := GuessSource(project_id=project.id, kind=GuessKind.RULE))
        session.flush()
        guesses.write(session, rule, guessed)
    reader, annotator = (project.join(server, f"a-{r}", r) for r in ("reader", "annotator"))
    seen, unseen = (ok(each.api.get(server.url + each.path)).text for each in (reader, annotator))

    assert [each["kind"] for each in sources(reader).values()] == ["suggestions", "llm"]
    assert ["tiny-llm" in seen, ">1 rule</a>" in seen, "giving 2 rows" in seen] == [True] * 3
    assert "guess-sources" not in unseen
    refusal(project.request("DELETE", f"/suggestions/{rule.id}"), 404)


def test_they_leave_certified_labels_alone_and_are_scored_on_the_audit_s_draws(owner):
    content, truth = animals(1000, spread=0.3)
    project = Project.create(owner, content, classes=CLASSES, target_accuracy=0.9)
    project.certify(truth)
    before, certificate = project.labels(), project.get("/certificate")

    ok(suggest(project, "bad", {row: other_than(each) for row, each in enumerate(truth, 1)}))
    ok(suggest(project, "good", dict(enumerate(truth, 1))))

    bad, good = sources(project).values()
    assert (project.labels(), project.get("/certificate")) == (before, certificate)
    assert (bad["agreed"], good["agreed"]) == (0, project.get()["human_labels"])
    assert 0 < good["audited"]["agreed"] == bad["audited"]["checked"] < bad["checked"]
