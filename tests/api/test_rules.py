"""Rules through REST."""

import random

import pytest
from sqlalchemy import select

from rowcall.db.models import GuessSource, Lease, User
from rowcall.domain.errors import Conflict
from rowcall.domain.rules import MAX_RULES, NewRule
from rowcall.services.people.credentials import Caller
from rowcall.services.rules import matching, rules
from tests.api.test_polling import Poller
from tests.support.project import Project, ok, refusal
from tests.support.server import wait_for
from tests.support.suggesting import suggest
from tests.support.tables import PAYEES, payments, to_csv

CLASSES = ["Fees", "Food", "Travel"]
CONTENT, TRUTH, PAID = payments()


def rows_of(payee, paid=PAID):
    return [row for row, each in enumerate(paid, 1) if each == payee]


STRIPE, CAFE = rows_of("Stripe Fee"), rows_of("Corner Cafe")


def post(project, label, path="/rules", column="payee", **test):
    return project.post(path, conditions=[{"column": column, **test}], label=label)


def add(project, label, **condition):
    reply = post(project, label, **condition)
    assert reply.status_code == 201, reply.text
    return reply.json()


def preview(project, label, **condition):
    return ok(post(project, label, "/rules/preview", **condition)).json()


def delete(project, rule):
    ok(project.request("DELETE", f"/rules/{rule['id']}"))


def ruled(project):
    return {item["row"]: item["label"] for item in project.labels(source="rule")}


def suspended(project):
    project.settle()
    return [each["suspended"] for each in project.get("/rules")]


def undo_import(project):
    ok(project.post(f"/imports/{project.get()['last_import']['id']}/undo"))


@pytest.fixture
def project(owner):
    return Project.create(owner, CONTENT, classes=CLASSES, audit=False)


@pytest.fixture
def certified(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES, target_accuracy=0.8)
    project.certify(TRUTH)
    assert project.accuracy(TRUTH) == 1
    return project


def test_a_rule_labels_its_rows_at_once_below_people_and_files(owner):
    content = payments(labeled=20)[0]
    project = Project.create(owner, content, classes=CLASSES, label_column="label", audit=False)
    project.answer({STRIPE[-1]: "Food"})
    project.settle()
    open_rows = [row for row in STRIPE[:-1] if row > 20]
    changes = [row for row in open_rows if project.label_of(row)[0] != "Travel"]

    seen = preview(project, "Travel", equals="stripe fee")
    assert project.get("/rules") == []
    rule = add(project, "Travel", equals="stripe fee")

    assert ruled(project) == dict.fromkeys(open_rows, "Travel")
    assert (rule["rows"], rule["agreed"], rule["contradicted"]) == (len(STRIPE), 0, 1)
    assert (seen["rows"], seen["answered"]) == (len(STRIPE), 1)
    assert seen["imported"] == len(STRIPE) - len(open_rows) - 1
    assert (seen["effect"]["changed"], seen["effect"]["contradicted"]) == (len(changes), 1)
    assert {each["cells"]["payee"] for each in seen["examples"]} == {"Stripe Fee"}
    assert project.get("/overview")["sources"]["rule"] == len(open_rows)
    exported = project.export(source="rule")
    assert [each["rowcall_source"] for each in exported] == ["rule"] * len(open_rows)
    delete(project, rule)
    assert ruled(project) == {}
    assert "no rule" in refusal(project.request("DELETE", f"/rules/{rule['id']}"), 404)


def test_a_repeat_makes_no_second_rule_but_a_change_of_mind_does(project):
    first = add(project, "Fees", equals="Stripe Fee")
    again = post(project, "fees", equals="Stripe Fee")
    assert (again.status_code, again.json()) == (200, first)
    assert preview(project, "Fees", equals="Stripe Fee")["effect"]["same_as"] == first["id"]

    add(project, "Food", equals="Stripe Fee")
    add(project, "Fees", equals="Stripe Fee")

    assert ruled(project) == dict.fromkeys(STRIPE, "Fees")
    assert [each["overridden"] for each in project.get("/rules")] == [len(STRIPE)] * 2 + [0]


def test_bad_rules_are_refused(owner, project):
    assert "conditions" in refusal(project.post("/rules", conditions=[], label="Fees"), 422)
    assert 'no column "nope"' in refusal(post(project, "Fees", column="nope", equals="x"), 422)
    assert "not a class" in refusal(post(project, "Rent", equals="x"), 422)
    assert "exactly one" in refusal(post(project, "Fees", equals="x", contains="x"), 422)
    rule = add(project, "Fees", equals="Stripe Fee")
    other = Project.create(owner, CONTENT, classes=CLASSES)
    refusal(other.request("DELETE", f"/rules/{rule['id']}"), 404)

    for number in range(1, MAX_RULES):
        add(project, "Fees", equals=f"payee {number}")
    assert f"at most {MAX_RULES}" in refusal(post(project, "Fees", equals="one more"), 409)
    ok(project.request("PATCH", json={"archived": True}))
    assert "archived" in refusal(post(project, "Fees", equals="Stripe Fee"), 409)
    assert "archived" in refusal(project.request("DELETE", f"/rules/{rule['id']}"), 409)
    assert len(project.get("/rules")) == MAX_RULES


def test_rules_cover_appended_rows_and_outlive_undone_imports(project):
    add(project, "Fees", equals="Stripe Fee")
    for seed in (1, 2):
        more, _, paid = payments(50, seed=seed)
        project.append(more)
        assert list(ruled(project)) == rows_of("Stripe Fee", PAID + paid)
        undo_import(project)
        assert list(ruled(project)) == STRIPE

    ok(project.post(f"/imports/{project.get('/imports')[-1]['id']}/undo"))
    assert "no rows" in refusal(post(project, "Fees", equals="x"), 409)
    assert project.get("/rules")[0]["rows"] == 0
    assert project.append(to_csv(["who"], [["Stripe Fee"], ["a"], ["b"]]))["failure"] is None
    assert 'no column "payee"' in project.get("/rules")[0]["problem"]
    undo_import(project)
    project.append(CONTENT)
    assert list(ruled(project)) == STRIPE


def test_rows_that_land_during_the_scan_are_covered_when_it_returns(server, project, monkeypatch):
    more, _, paid = payments(50, seed=1)
    meanwhile, scan = [lambda: project.append(more)], matching.rows_of

    def interrupted(*arguments):
        found = scan(*arguments)
        while meanwhile:
            meanwhile.pop()()
        return found

    def add_here(payee):
        new = NewRule(conditions=[{"column": "payee", "equals": payee}], label="Fees")
        rule_id, _ = rules.add(server.database, caller, project.id, new)
        with server.database.read() as session:
            return session.get(GuessSource, rule_id).derived_rows

    with server.database.read() as session:
        owner_id = session.scalar(select(User.id).filter_by(name="owner"))
    caller = Caller(owner_id, "owner", is_admin=True, credential_id=0)
    monkeypatch.setattr(matching, "rows_of", interrupted)
    assert add_here("Stripe Fee") == 250
    assert list(ruled(project)) == rows_of("Stripe Fee", PAID + paid)

    meanwhile.append(lambda: (undo_import(project), project.append(payments(50, seed=2)[0])))
    with pytest.raises(Conflict, match="undone"):
        add_here("Corner Cafe")
    assert len(project.get("/rules")) == 1


def test_a_rule_follows_its_class(project):
    ids = {each["name"]: each["id"] for each in project.get("/classes")}
    add(project, "Fees", equals="Stripe Fee")

    ok(project.request("PATCH", f"/classes/{ids['Fees']}", json={"retired": True}))
    assert (ruled(project), project.get("/rules")[0]["problem"]) == (
        {},
        'The class "Fees" is retired.',
    )
    ok(project.request("PATCH", f"/classes/{ids['Fees']}", json={"retired": False}))
    project.answer(dict.fromkeys(STRIPE[:4], "Fees"))
    ok(project.post(f"/classes/{ids['Fees']}/merge", into=ids["Travel"]))

    assert suspended(project) == [False]
    (rule,) = project.get("/rules")
    assert (rule["label"], rule["agreed"]) == ("Travel", 4)
    assert ruled(project) == dict.fromkeys(STRIPE[4:], "Travel")


def test_a_rule_is_matched_again_when_its_column_is_read_another_way(owner):
    content = to_csv(["size", "tint"], [[f"{n}.5", "ab"[n % 2]] for n in range(40)])
    project = Project.create(owner, content, classes=CLASSES, excluded_columns=["size"])
    add(project, "Fees", column="size", at_least=30)

    for kind, rows in (("text", []), ("number", list(range(31, 41)))):
        ok(project.request("PATCH", json={"columns": {"size": {"kind": kind}}}))
        assert project.settle()["failure"] is None
        assert list(ruled(project)) == rows
        assert (project.get("/rules")[0]["problem"] is None) == bool(rows)


def test_a_rule_that_answers_mostly_contradict_is_suspended_until_it_is_resumed(server, project):
    rule = add(project, "Food", equals="Stripe Fee")
    project.answer(dict.fromkeys(STRIPE[:2], "Fees"))
    assert suspended(project) == [False]
    project.answer({STRIPE[2]: "Fees"} | dict.fromkeys(STRIPE[3:6], "Food"))
    assert suspended(project) == [False]
    project.answer({STRIPE[6]: "Travel"})
    assert (suspended(project), ruled(project)) == ([True], {})
    page = f"{server.url}{project.path}"
    assert f"Rule {rule['id']} is suspended" in project.api.get(page).text
    assert "suspended" not in project.join(server, "rules-annotator").api.get(page).text

    project.answer(dict.fromkeys(STRIPE[:4], "Food") | dict.fromkeys(STRIPE[4:7], "Fees"))
    assert suspended(project) == [True]
    project.answer(dict.fromkeys(STRIPE[:7], "Fees"))
    assert not ok(project.post(f"/rules/{rule['id']}/resume")).json()["suspended"]
    project.answer(dict.fromkeys(STRIPE[7:9], "Fees"))
    assert (suspended(project), list(ruled(project))) == ([False], STRIPE[9:])
    project.answer({STRIPE[9]: "Fees"})
    assert suspended(project) == [True]


def test_answers_count_only_for_the_rule_that_labels_their_rows(project):
    add(project, "Food", column="currency", equals="EUR")
    exception = add(project, "Fees", equals="Stripe Fee")
    project.answer(dict.fromkeys(STRIPE[:5], "Fees"))
    assert suspended(project) == [False, False]
    assert preview(project, "Travel", equals="Stripe Fee")["effect"]["would_be_suspended"]

    delete(project, exception)

    assert suspended(project) == [True]


def test_only_a_rule_that_changes_certified_labels_withdraws_the_certificate(server, certified):
    (first,) = certified.get("/certificates")
    assert not preview(certified, "Fees", equals="Stripe Fee")["effect"]["withdraws_certificate"]
    harmless = add(certified, "Fees", equals="Stripe Fee")
    assert certified.settle()["state"] == "certified"
    delete(certified, harmless)
    assert certified.settle()["state"] == "certified"
    assert certified.get("/certificates") == [first]

    row = certified.labels(source="predicted")[0]["row"]
    wrong = {"column": "reference", "equals": f"R0-{row - 1:05}"}
    label = CLASSES[CLASSES.index(TRUTH[row - 1]) - 1]
    effect = preview(certified, label, **wrong)["effect"]
    assert (effect["withdraws_certificate"], effect["drops_audit"]) == (True, False)
    rule = add(certified, label, **wrong)

    status = certified.join(server, "rules-annotator").get()
    assert status["certificate"] is None
    assert status["withdrawn"].startswith(f"Rule {rule['id']} was added")
    assert label not in status["withdrawn"]
    assert status["audit_dropped"] is None


def test_deleting_a_rule_whose_labels_were_frozen_ends_only_that_batch(certified):
    rule = add(certified, "Fees", equals="Stripe Fee")
    more, truth, _ = payments(seed=1)
    certified.append(more)
    certified.certify(TRUTH + truth)

    delete(certified, rule)

    earlier, *_, later = certified.get("/certificates")
    assert (earlier["stands"], later["stands"], later["first_row"]) == (True, False, 201)
    assert f"Rule {rule['id']} was deleted" in later["withdrawn"]


def test_deleting_a_rule_that_hid_an_older_one_withdraws_the_certificate(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES, target_accuracy=0.8)
    add(project, "Food", equals="Stripe Fee")
    frozen = add(project, "Fees", contains="Stripe")
    project.certify(TRUTH)
    later = add(project, "Fees", contains="Fee")
    delete(project, frozen)
    assert project.settle()["state"] == "certified"

    delete(project, later)

    assert f"Rule {later['id']} was deleted" in project.get("/certificates")[0]["withdrawn"]


def test_the_overview_says_which_rule_dropped_an_audit(server, project):
    project.answer({row: TRUTH[row - 1] for row in [*CAFE[:5], *rows_of("City Rail")[:5]]})
    ok(project.post("/audit"))
    assert project.settle()["state"] == "auditing"
    assert project.get("/rules/offers", row=STRIPE[0])[0]["is_audited"]
    assert preview(project, "Fees", equals="Stripe Fee")["effect"]["drops_audit"]

    rule = add(project, "Fees", equals="Stripe Fee")

    cause = project.settle()["audit_dropped"]
    assert cause.startswith(f"Rule {rule['id']} was added")
    assert cause in project.api.get(f"{server.url}{project.path}").text
    ok(project.request("PATCH", json={"audit": True, "target_accuracy": 0.8}))
    project.certify(TRUTH)
    assert project.get()["audit_dropped"] is None


def test_pollers_and_labels_follow_any_run_of_changes(project):
    rng, paid = random.Random(0), [*PAID]
    pollers = [Poller(project, each) for each in ({}, {"source": "rule"}, {"min_confidence": 0.9})]
    for step in range(24):
        stored, action = project.get("/rules"), rng.random()
        if action < 0.4 or not stored:
            ok(post(project, rng.choice(CLASSES), contains=rng.choice(["ri", "C", "Fee", "Öz"])))
        elif action < 0.55:
            delete(project, rng.choice(stored))
        elif action < 0.65:
            ok(project.post(f"/rules/{rng.choice(stored)['id']}/resume"))
        elif action < 0.9:
            project.answer({row: PAYEES[paid[row - 1]] for row in rng.sample(range(1, 200), 6)})
        else:
            more, _, payees = payments(20, seed=step + 1)
            project.append(more)
            paid += payees
        pollers[0].poll()
        project.settle()

        answered = {item["row"] for item in project.labels(source="human")}
        assert ruled(project) == {
            row: rule["label"]
            for rule in project.get("/rules")
            for row, payee in enumerate(paid, 1)
            if rule["conditions"][0]["contains"].lower() in payee.lower()
            if not rule["suspended"] and row not in answered
        }
        for each in pollers:
            assert each.is_equal()


def test_a_row_offers_its_payee_first_and_gives_no_label_away(owner):
    content = payments(labeled=200)[0]
    project = Project.create(owner, content, label_column="label", audit=False)

    found = project.get("/rules/offers", row=STRIPE[0])

    assert [each["column"] for each in found] == ["payee", "channel"]
    assert (found[0]["equals"], found[0]["rows"]) == ("Stripe Fee", len(STRIPE))
    assert {each["cells"]["label"] for each in found[0]["examples"]} == {""}
    assert STRIPE[0] not in [each["row"] for each in found[0]["examples"]]
    assert "no row 201" in refusal(project.request("GET", "/rules/offers?row=201"), 422)


def test_a_new_rule_takes_back_leases_on_its_rows_but_not_the_row_being_read(server, project):
    first, *others = project.lease(15)
    add(project, TRUTH[first - 1], equals=PAID[first - 1])

    with server.database.read() as session:
        held = set(session.scalars(select(Lease.row).filter_by(project_id=project.id)))
    kept = [row for row in others if PAID[row - 1] != PAID[first - 1]]
    assert held == {first, *kept}
    assert len(kept) < len(others)


def test_the_map_and_review_show_a_rules_label(server, project):
    annotator = project.join(server, "rules-annotator")
    project.answer({row: TRUTH[row - 1] for row in range(1, 41)})
    project.settle()
    add(project, "Fees", equals="Stripe Fee")
    project.settle()
    ok(annotator.post("/skips", row=STRIPE[-1], flag=True))
    ok(project.post("/map"))
    wait_for(lambda: not project.get("/map")["drawing"], "the map")

    assert project.get("/review")["flagged"]["items"][0]["rule_label"] == "Fees"
    parts = {each["row"] for each in project.get("/map")["points"] if each["part"] == "rule"}
    assert parts
    assert parts <= set(ruled(project))


def test_a_rules_label_is_the_guess_only_where_guesses_are_shown(server, project):
    annotator = project.join(server, "rules-annotator")
    project.answer({row: TRUTH[row - 1] for row in range(1, 41)})
    project.settle()
    (row,) = annotator.lease(1)
    label = CLASSES[CLASSES.index(TRUTH[row - 1]) - 1]
    add(project, label, column="reference", equals=f"R0-{row - 1:05}")

    for is_shown, guess in ((False, None), (True, label)):
        ok(project.request("PATCH", json={"show_guess": is_shown}))
        (leased,) = ok(annotator.post("/queue", count=1)).json()["rows"]
        assert (leased["row"], leased["guess"]) == (row, guess)


def test_restating_a_rule_takes_its_rows_back_from_a_newer_one(project):
    add(project, "Fees", equals="Stripe Fee")
    add(project, "Food", contains="e")
    add(project, "Fees", equals="Stripe Fee")
    assert [row for row, label in ruled(project).items() if label == "Fees"] == STRIPE


def test_answers_from_before_a_class_was_added_say_nothing_against_guesses_of_it(project):
    project.answer(dict.fromkeys(STRIPE[:3], "Food") | dict.fromkeys(CAFE[:3], "Food"))
    ok(project.post("/classes", name="Payments"))
    assert preview(project, "Payments", equals="Stripe Fee")["effect"]["contradicted"] == 0
    add(project, "Payments", equals="Stripe Fee")
    add(project, "Travel", equals="Corner Cafe")
    ok(suggest(project, "model", {STRIPE[0]: "Payments", CAFE[0]: "Travel"}))
    assert suspended(project) == [False, True]
    assert project.get("/suggestions")[0]["checked"] == 1
