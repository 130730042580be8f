"""Which rows and cells go to the LLM, and what becomes of its replies."""

from itertools import pairwise

from sqlalchemy import func, select

from rowcall.db.models import LlmReply
from tests.support.finding import charges, search
from tests.support.llm import KEY, MODEL, as_file, completion, note_of, notes, status_when, turn_on
from tests.support.project import Project, ok, refusal
from tests.support.server import wait_for
from tests.support.tables import CLASSES, PAYEES, animals, payments


def change(project, **changes):
    ok(project.request("PATCH", json=changes))


def test_nothing_is_sent_until_an_owner_agrees_and_then_only_the_agreed_columns(owner, llm):
    content, truth = animals(60, labeled=20)
    special = {"label_column": "label", "id_column": "tag", "excluded_columns": ["height"]}
    told = {"guidelines": "Go by weight.", "descriptions": {"fox": "Red and sly"}}
    project = Project.create(owner, content, audit=False, **special, **told)
    project.answer({row: truth[row - 1] for row in range(21, 31)})
    seen = project.get("/llm")
    assert (seen["address"], seen["model"], seen["state"]) == (llm.url, MODEL, "off")
    assert seen["columns"] == ["weight", "coat"]
    assert seen["sendable_columns"] == ["weight", "height", "coat"]
    agreed = {"address": llm.url, "model": MODEL, "max_rows": 5}
    for wrong, status, cause in (
        ({"address": f"{llm.url}/other"}, 409, "Only the operator"),
        ({"columns": ["weight", "label"]}, 422, '"label" cannot be sent'),
        ({"columns": []}, 422, "at least one column"),
        ({"max_rows": 0}, 422, "max_rows"),
    ):
        assert cause in refusal(project.request("PUT", "/llm", json=agreed | wrong), status)
    example = ok(project.post("/llm/example", columns=["weight"])).json()
    project.settle()
    assert llm.calls == []

    turn_on(project, 5, columns=["weight"])

    assert status_when(project, "done", "cap")["asked"] == len(llm.calls) == 5
    cells = [line.split(",") for line in content.decode().splitlines()[1:]]
    rows = {f"weight: {each[1]}": row for row, each in enumerate(cells, 1)}
    for call in llm.calls:
        assert (call.headers["authorization"], set(call.body)) == (
            f"Bearer {KEY}",
            {"model", "messages"},
        )
        instructions, *shown, own = call.texts
        assert instructions == example[0]["content"]
        assert all(each in instructions for each in ("- cat\n", "fox: Red and sly", "by weight."))
        assert rows[own] > 30
        assert len(shown) == 8
        assert all(20 < rows[each] <= 30 for each in shown[::2])
        assert shown[1::2] == [truth[rows[each] - 1] for each in shown[::2]]
        order = sorted([rows[own], *range(21, 31)], key=lambda row: float(cells[row - 1][1]))
        assert abs(order.index(rows[own]) - order.index(rows[shown[-2]])) == 1


def test_a_column_that_becomes_the_id_is_no_longer_sent(owner, llm):
    project = Project.create(owner, animals(30)[0], classes=CLASSES, audit=False)
    turn_on(project, 2, columns=["tag", "weight"])
    status_when(project, "done")
    ok(project.request("PATCH", json={"id_column": "tag"}))
    project.settle()

    assert turn_on(project, 4)["columns"] == ["weight"]

    status_when(project, "done")
    assert ["tag" in each for each in llm.rows] == [True, True, False, False]


def test_copies_share_a_call_and_no_prompt_holds_its_own_answer(owner, llm, guessed):
    fill = [f"other thing{at}" for at in range(6)]
    project = notes(owner, ["it purrs"] * 3 + ["狗在叫", "狗在跑", "it purrs loudly", *fill])
    project.answer({1: "fox", 5: "dog", 6: "cat"} | dict.fromkeys(range(7, 13), "fox"))
    llm.reply = lambda call: call.texts[-2]

    turn_on(project)

    status_when(project, "done", "Every row")
    assert sorted(map(note_of, llm.rows)) == ["it purrs", "狗在叫"]
    assert all(call.texts.count(call.row) == 1 for call in llm.calls)
    assert guessed(project) == {1: "cat", 2: "cat", 3: "cat", 4: "dog"}


def test_a_reply_that_is_no_class_gives_no_guess_and_is_not_paid_for_again(owner, llm, guessed):
    replies = {"a": "Dog.", "b": "a wolf", "c": None, "d": completion("cat", "length")}
    project = notes(owner, replies)
    llm.reply = lambda call: replies[note_of(call.row)]
    turn_on(project)
    assert status_when(project, "done")["no_class"] == 3

    project.append(as_file("ba"))

    assert (guessed(project), len(llm.calls)) == ({1: "dog", 6: "dog"}, 4)


def test_appended_rows_are_asked_within_the_cap_and_an_undo_moves_no_guess(owner, llm, guessed):
    project = notes(owner, ["cat 1", "dog 2"])
    llm.reply = lambda call: note_of(call.row)[:3]
    turn_on(project, 3)
    status_when(project, "done")
    added = project.append(as_file(["fox 3", "dog 2"]))["last_import"]["id"]
    assert guessed(project) == {1: "cat", 2: "dog", 3: "fox", 4: "dog"}

    ok(project.post(f"/imports/{added}/undo"))
    project.settle()
    project.append(as_file(["cat 4", "cat 1", "fox 3"]))

    assert guessed(project) == {1: "cat", 2: "dog", 4: "cat", 5: "fox"}
    assert len(llm.calls) == 3


def test_stored_replies_follow_a_merge_of_their_class(owner, llm, guessed):
    project = notes(owner, ["cat 1", "fox 2"])
    llm.reply = lambda call: note_of(call.row)[:3]
    turn_on(project)
    status_when(project, "done")
    ids = {each["name"]: each["id"] for each in project.get("/classes")}
    ok(project.post(f"/classes/{ids['fox']}/merge", into=ids["dog"]))

    project.append(as_file(["fox 2"]))

    assert (guessed(project), len(llm.calls)) == ({1: "cat", 2: "dog", 3: "dog"}, 2)


def test_it_begins_with_the_commonest_content_and_the_head_of_the_queue(owner, llm):
    texts = [f"thing {at}" for at in range(100)] + ["common"] * 9
    project = notes(owner, texts)
    turn_on(project, 6)
    status_when(project, "done")

    asked = list(map(note_of, llm.rows))
    assert asked[0] == "common"
    assert {texts[row - 1] for row in project.lease(2)} <= set(asked)


def test_with_a_model_it_begins_where_that_is_least_sure(owner, llm):
    content = animals(200, labeled=40, spread=1.5)[0]
    project = Project.create(owner, content, label_column="label", id_column="tag", audit=False)
    least = min(project.labels(), key=lambda each: each["confidence"])["row"]
    turn_on(project, 1)
    status_when(project, "done")

    weight = content.decode().splitlines()[least].split(",")[1]
    assert llm.rows[0].startswith(f"weight: {weight}\n")


def test_labeling_goes_on_during_a_call_and_rounds_come_by_the_batch(owner, llm, guessed):
    content, truth = animals(120)
    project = Project.create(owner, content, classes=CLASSES, id_column="tag", audit=False)
    llm.hang_at(3)
    turn_on(project, 80)
    llm.wait_for_call(3)

    assert len(project.work(10, truth)) == 10
    before = project.settle()
    assert (before["up_to_date"], before["human_labels"], len(llm.calls)) == (True, 10, 3)

    llm.release()
    status_when(project, "done")
    assert len(guessed(project)) == len(set(llm.rows)) == len(llm.rows) == 80
    assert project.settle()["round"] - before["round"] < 10


def test_no_call_begins_once_it_is_paused_archived_off_or_deleted(server, owner, llm, guessed):
    project = notes(owner, [f"thing {at}" for at in range(30)])
    llm.hang_at(2)
    turn_on(project)
    for (now, later), hold in zip(pairwise([2, 4, 6]), ("paused", "archived"), strict=True):
        llm.wait_for_call(now)
        change(project, **{hold: True})
        llm.release()
        wait_for(lambda n=now: project.get("/llm")["asked"] == n, "the reply")
        assert hold in status_when(project, "stopped")["detail"]
        project.settle()
        assert len(llm.calls) == now
        llm.hang_at(later)
        change(project, **{hold: False})

    llm.wait_for_call(6)
    ok(project.request("DELETE", "/llm"))
    llm.release()
    assert len(guessed(project)) == len(llm.calls) == 6

    llm.hang_at(7)
    turn_on(project)
    llm.wait_for_call(7)
    ok(project.request("DELETE", params={"confirm": "table"}))
    llm.release()

    def is_purged():
        with server.database.read() as session:
            return not session.scalar(select(func.count()).where(LlmReply.project_id == project.id))

    wait_for(is_purged, "the purge")
    assert len(llm.calls) == 7


def test_frozen_rows_are_not_asked_about_but_the_next_month_is(owner, llm, guessed):
    content, truth = animals(400, labeled=60, spread=0.3)
    special = {"label_column": "label", "id_column": "tag"}
    project = Project.create(owner, content, target_accuracy=0.9, **special)
    project.certify(truth, until="auditing")
    turn_on(project, 3)
    status_when(project, "done", "froze")
    project.certify(truth)
    assert "certified" in project.get("/llm")["detail"]
    assert llm.calls == []

    change(project, audit=False)  # Or the new rows might be frozen at once too.
    assert project.append(animals(300, seed=1, first_id=400)[0])["rows"] == 700

    assert [row > 400 for row in guessed(project)] == [True] * 3
    assert len(llm.calls) == 3


def test_an_annotator_learns_nothing_of_it(server, owner, llm, guessed):
    project = notes(owner, [f"thing {at}" for at in range(10)])
    turn_on(project)
    status_when(project, "done")
    assert len(guessed(project)) == 10
    annotator = project.join(server, "annotator")

    assert "cat" not in str(ok(annotator.post("/queue", count=5)).json()["rows"])
    page = f"{server.url}/projects/{project.id}"
    assert "Asking the LLM" in owner.get(page).text
    assert "Asking the LLM" not in ok(annotator.api.get(page)).text


def test_its_guesses_label_the_table_and_earn_a_record_and_no_key_is_sent(owner, llm, guessed):
    content, truth, _ = payments(300)
    llm.reply = lambda call: next(PAYEES[each] for each in PAYEES if each in call.row)
    project = Project.create(owner, content, classes=sorted(set(truth)), audit=False)
    turn_on(project, 40)
    status_when(project, "done", "cap")
    assert len(guessed(project)) >= 40
    assert project.accuracy(truth) > 0.95
    assert "reference" not in str(llm.calls)

    project.work(20, truth)

    (source,) = project.get("/suggestions")
    assert source["agreed"] == source["checked"] >= 10
    ok(project.request("DELETE", f"/suggestions/{source['id']}"))
    assert (project.get("/llm")["state"], guessed(project)) == ("off", {})


def test_in_a_search_the_likeliest_rows_are_sent_first(owner, llm):
    content, truth = charges()
    project = search(owner, content, audit=False)
    frauds = [row for row, label in enumerate(truth, 1) if label == "fraud"]
    project.answer({row: truth[row - 1] for row in [*range(1, 41), *frauds[:10]]})
    project.settle()

    turn_on(project, 8, columns=["amount"])

    status_when(project, "done", "cap")
    amounts = [line.split(",")[1] for line in content.decode().splitlines()[1:]]
    of_frauds = {f"amount: {amounts[row - 1]}" for row in frauds[10:]}
    assert len(of_frauds & set(llm.rows)) == 8
