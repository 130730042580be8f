import random

from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, to_csv


def test_a_cursor_walk_stays_in_one_round(learned):
    before = learned.labels()
    page = learned.get("/labels", limit=100)
    for flipped in ("fox", "cat"):
        learned.answer(dict.fromkeys(range(1, 61), flipped))
        learned.settle()

    rest = learned.get("/labels", limit=1000, cursor=page["next_cursor"])

    assert (rest["round"], rest["next_cursor"]) == (page["round"], None)
    assert rest["items"] == before[100:] != learned.labels()[100:]


def test_filters_hold_across_pages(learned):
    sure = [i for i in learned.labels() if i["source"] == "predicted" and i["confidence"] >= 0.7]
    wanted = {"source": "predicted", "min_confidence": 0.7}

    first = learned.get("/labels", limit=7, **wanted)
    rest = learned.get("/labels", cursor=first["next_cursor"], **wanted)

    assert len(first["items"]) == 7
    assert first["items"] + rest["items"] == sure


def test_the_etag_changes_with_an_answer(learned):
    known = {"If-None-Match": ok(learned.request("GET", "/labels")).headers["ETag"]}
    assert learned.request("GET", "/labels", headers=known).status_code == 304

    learned.answer({100: "cat"})

    assert learned.request("GET", "/labels", headers=known).status_code == 200


def test_a_bad_cursor_is_named(learned):
    assert "not a cursor" in refusal(learned.request("GET", "/labels?cursor=x"), 422)
    assert "expired" in refusal(learned.request("GET", "/labels?cursor=99999999-1-5"), 409)


def test_an_export_keeps_text_as_text(owner):
    notes = ["=1+1", "-12.5", "00123", "NA", 'a "b",\nc']
    content = to_csv(["note", "rowcall_label"], [[note, "old"] for note in notes])
    project = Project.create(owner, content, 'a"b/c', classes=["=cmd", *CLASSES], audit=False)
    project.answer({1: "=cmd"})

    safe, raw = project.export(), project.export(raw=True)

    assert [row["note"] for row in raw] == notes
    assert [row["note"] for row in safe] == ["'=1+1", *notes[1:]]
    assert (safe[0]["rowcall_label"], safe[0]["rowcall_label_uploaded"]) == ("'=cmd", "old")
    disposition = project.request("GET", "/export").headers["content-disposition"]
    assert disposition == "attachment; filename*=UTF-8''a%22b%2Fc.csv"


def test_a_copy_kept_with_since_stays_equal_to_a_full_pull(learned):
    def view(items):
        return {item["row"]: (item["label"], item["source"]) for item in items}

    rng, page = random.Random(0), learned.get("/labels")
    copy, pulled = view(page["items"]), []
    for step in range(8):
        learned.answer({rng.randint(30, 60): rng.choice(CLASSES) for _ in range(3)})
        ok(learned.request("DELETE", f"/answers/{rng.randint(30, 60)}"))
        if step == 5:
            first = learned.get("/classes")[0]["id"]
            ok(learned.request("PATCH", f"/classes/{first}", json={"name": "Cat"}))
        learned.settle()

        page = learned.get("/labels", since=page["round"])

        copy |= view(page["items"])
        pulled.append(len(page["items"]))
        assert copy == view(learned.labels())
    assert min(pulled) < 30
    assert learned.get("/labels", since=page["round"])["items"] == []


def test_predict_labels_unseen_rows_and_stores_nothing(learned):
    before = learned.get()
    rows = [{"weight": 3 * n, "height": str(-3 * n), "coat": "new"} for n in range(3)]

    items = ok(learned.post("/predict", rows=rows)).json()["items"]

    assert [item["label"] for item in items] == CLASSES
    assert all(0.4 < item["confidence"] <= 1 for item in items)
    assert learned.get() == before
    assert '"height"' in refusal(learned.post("/predict", rows=[{"weight": "1", "coat": ""}]), 422)
    assert '"wieght"' in refusal(learned.post("/predict", rows=[{"wieght": "1"}]), 422)


def test_predict_needs_a_model(project):
    reply = project.post("/predict", rows=[{"weight": "1", "height": "", "coat": None}])

    assert "no model yet" in refusal(reply, 409)


def test_a_round_that_lands_during_a_walk_shows_at_the_next_poll(learned):
    cursor = learned.get("/labels", limit=200)["next_cursor"]
    learned.answer({1: "cat", 2: "cat", 3: "cat"})
    learned.settle()

    last = ok(learned.request("GET", "/labels", params={"cursor": cursor}))

    known = {"If-None-Match": last.headers["ETag"]}
    assert learned.request("GET", "/labels", headers=known).status_code == 200
