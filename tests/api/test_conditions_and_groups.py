import json
import random
from collections import Counter
from datetime import date

import pytest

from tests.support.project import Project, ok, refusal
from tests.support.tables import to_csv

HEADER = ["payee", "amount", "day", "label"]
PAYEES = {"Stripe": "stripe", " STRIPE ": "stripe", "Café": "café", "CAFE\u0301": "café", "": ""}
PAYEES |= {"m": "m", "M": "M", "two\nlines": "two\nlines"}


def where(*conditions):
    return json.dumps(conditions)


def payments(count, seed):
    """Each row's cells, and what they stand for."""
    rng = random.Random(seed)
    for n in range(count):
        payee = rng.choices([*PAYEES], [9, 3, 5, 1, 2, 1, 1, 1])[0]
        cents, day = 25 * rng.randint(-40, 40), date(2024, 1, rng.randint(1, 31))
        amount = f"{cents / 100:{rng.choice(['g', '.2f'])}}".replace(".", ",")
        moment = f"{day:%d.%m.%Y}{rng.choice(['', ' 18:30'])}"
        label = "ab"[cents > 0] if n < 30 else ""
        yield [payee, amount, moment, label], (PAYEES[payee], cents, day.day)


@pytest.fixture
def bank(owner):
    """Long enough for two blocks of rows, and with a second import."""
    months = [list(payments(count, count)) for count in (700, 18_600)]
    first, second = (to_csv(HEADER, [cells for cells, _ in month]) for month in months)
    project = Project.create(owner, first, label_column="label", audit=False)
    project.append(second)
    project.answer({40: "a", 41: "b"})
    project.settle()
    return project, months[0] + months[1]


def test_filters_and_groups_agree_with_a_plain_scan(bank):
    (project, rows), rng = bank, random.Random(0)
    labels, latest = project.labels(), project.get("/imports")[0]["id"]
    conditions = [
        ({"column": "payee", "equals": "stripe"}, lambda payee, cents, day: payee == "stripe"),
        ({"column": "payee", "contains": "FÉ"}, lambda payee, cents, day: payee == "café"),
        ({"column": "amount", "at_least": -2.25}, lambda payee, cents, day: cents >= -225),
        ({"column": "amount", "equals": "2,5"}, lambda payee, cents, day: cents == 250),
        ({"column": "day", "at_most": "20.01.2024"}, lambda payee, cents, day: day <= 20),
    ]
    others = [
        ({}, lambda item: True),
        ({"label": "a"}, lambda item: item["label"] == "a"),
        ({"source": "human"}, lambda item: item["source"] == "human"),
        ({"import": latest}, lambda item: item["row"] > 700),
        ({"search": "18:3"}, lambda item: "18:3" in rows[item["row"] - 1][0][2]),
    ]
    for turn in range(15):
        chosen, (other, keeps) = rng.sample(conditions, rng.randint(0, 2)), others[turn % 5]
        given, place = [condition for condition, _ in chosen], turn % 3
        expected = [
            (item, meaning[place])
            for item, (_, meaning) in zip(labels, rows, strict=True)
            if keeps(item) and all(holds(*meaning) for _, holds in chosen)
        ]

        found = project.get("/rows", where=where(*given), **other)
        groups = project.get("/groups", column=HEADER[place], where=where(*given), limit=4, **other)

        assert found["total"] == groups["rows"] == len(expected)
        assert [each["row"] for each in found["items"]] == [e["row"] for e, _ in expected[:50]]
        sizes = Counter(value for _, value in expected)
        assert (groups["total"], groups["next_offset"]) == (
            len(sizes),
            4 if len(sizes) > 4 else None,
        )
        for group, (value, size) in zip(groups["items"], sizes.most_common(4), strict=True):
            own = [item for item, its in expected if its == value]
            by_people = Counter(item["label"] for item in own if item["source"] == "human")
            assert {e["label"]: (e["rows"], e["by_people"]) for e in group["labels"]} == {
                label: (count, by_people[label])
                for label, count in Counter(item["label"] for item in own).items()
            }
            narrowed = where(*given, {"column": HEADER[place], "equals": group["value"]})
            assert group["rows"] == size == project.get("/rows", where=narrowed, **other)["total"]

    names = [each["value"] for each in project.get("/groups", column="payee")["items"]]
    assert (names[:3], sorted(names[3:])) == (["Stripe", "Café", ""], ["M", "m", "two\nlines"])
    assert project.get("/groups", column="payee", offset=1, limit=1)["items"][0]["value"] == "Café"
    assert project.get("/groups", column="payee", offset=6)["items"] == []


def test_the_rows_of_an_undone_import_are_not_found_under_their_reused_numbers(owner):
    def file(payee, count):
        return to_csv(["payee", "size"], [[payee, n % 7] for n in range(count)])

    project = Project.create(owner, file("first", 40), classes=["a", "b"], audit=False)
    project.append(file("wrong", 600))
    ok(project.post(f"/imports/{project.get('/imports')[0]['id']}/undo"))
    assert project.get("/rows", search="wrong")["total"] == 0
    project.settle()
    project.append(file("right", 10))

    groups = project.get("/groups", column="payee")["items"]
    assert [(each["value"], each["rows"]) for each in groups] == [("first", 40), ("right", 10)]
    assert project.get("/rows", search="wrong")["total"] == 0


def test_a_bad_condition_is_refused_with_its_cause(project):
    blank = {"column": "coat", "equals": ""}
    for text, cause in [
        ("coat=red", "where: Invalid JSON"),
        (json.dumps(blank), "where: Input should be a valid"),
        (where(blank, {"column": "coat"}), "where.1: a condition has exactly one of"),
        (where(*[blank] * 21), "at most 20"),
        (where({"column": "fur", "equals": "x"}), 'no column "fur"'),
        (where({"column": "coat", "at_least": 3}), "need numbers or dates"),
        (where({"column": "weight", "at_least": "heavy"}), '"heavy" is none'),
    ]:
        for path in ("/rows", "/groups"):
            reply = project.request("GET", path, params={"where": text, "column": "coat"})
            assert cause in refusal(reply, 422)
    reply = project.request("GET", "/groups", params={"column": "fur"})
    assert 'no column "fur"' in refusal(reply, 422)


def test_a_project_without_rows_has_no_matches_and_no_columns(server, owner):
    project = Project.create(owner, b"a,b\n1,x\n2,y\n", classes=["x", "y"], audit=False)
    ok(project.post(f"/imports/{project.get('/imports')[0]['id']}/undo"))

    assert project.get("/rows", search="x")["total"] == 0
    assert "no rows yet" in refusal(project.request("GET", "/groups", params={"column": "a"}), 422)
    assert "No rows yet" in ok(owner.get(f"{server.url}{project.path}/rows?group=a")).text
