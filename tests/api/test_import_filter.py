"""Labels, exports and rows of one import."""

import pytest

from rowcall.db.models import Import, ImportState
from tests.support.project import Project, ok, refusal
from tests.support.tables import animals, to_csv

PATHS = ("/labels", "/export", "/rows")


@pytest.fixture
def grown(learned):
    """Imports of 300 rows, of labels only, of 20 known rows and 30 new ones, and of 5 rows."""
    for path, content in [
        ("/labels", to_csv(["tag", "label"], [["A-00100", "cat"]])),
        ("/rows", animals(50, labeled=25, first_id=280)[0]),
        ("/rows", animals(5, first_id=1000)[0]),
    ]:
        ok(learned.request("POST", path, files={"file": content}))
        learned.settle()
    return learned


def filters(project):
    return [{"import": each["id"]} for each in reversed(project.get("/imports"))]


def test_a_reader_gets_just_the_rows_that_an_import_added(server, grown):
    reader = grown.join(server, "import-reader", "reader")
    imports = reader.get("/imports")
    spans = [(each["first_row"], each["last_row"]) for each in reversed(imports)]
    assert spans == [(1, 300), (None, None), (301, 330), (331, 335)]
    assert reader.get()["last_import"] == imports[0]
    assert reader.get("/imports", offset=1, limit=2) == imports[1:3]
    options = {"probabilities": True, "file_labels": True}
    labels, table = reader.labels(), reader.export(**options)
    rows = reader.get("/rows", limit=1000)["items"]

    places = [slice(300), slice(0), slice(300, 330), slice(330, 335)]
    for only, place in zip(filters(reader), places, strict=True):
        assert reader.labels(**only) == labels[place]
        assert reader.export(**only, **options) == table[place]
        found = reader.get("/rows", limit=1000, **only)
        assert (found["items"], found["total"]) == (rows[place], len(rows[place]))


def test_it_combines_with_paging_sorting_search_and_other_filters(grown):
    _, no_rows, only, _ = filters(grown)
    first = grown.get("/labels", limit=20, **only)
    rest = grown.get("/labels", limit=20, cursor=first["next_cursor"], **only)
    assert [item["row"] for item in first["items"] + rest["items"]] == list(range(301, 331))
    assert rest["next_cursor"] is None

    assert [item["row"] for item in grown.labels(source="imported", **only)] == [*range(301, 306)]
    found = grown.get("/rows", search="A-0031", sort="confidence", **only)["items"]
    assert sorted(item["row"] for item in found) == list(range(311, 321))
    assert [item["confidence"] for item in found] == sorted(item["confidence"] for item in found)
    assert grown.get("/rows", search="A-0031", **no_rows)["total"] == 0
    for format in ("parquet", "xlsx", "jsonl"):
        ok(grown.request("GET", "/export", params=no_rows | {"format": format}))


def test_a_poll_hears_nothing_of_other_imports(grown):
    only = filters(grown)[2] | {"source": "predicted"}
    since = grown.get("/labels", **only)["round"]
    grown.answer({200: "cat", 320: "cat", 335: "cat"})
    grown.settle()

    page = grown.get("/labels", since=since, **only)

    assert 320 in page["removed"]
    assert {*page["removed"], *(item["row"] for item in page["items"])} <= set(range(301, 331))


def test_an_import_that_is_unknown_unread_or_failed_is_refused(server, owner, learned):
    def refusals(import_id, status):
        query = {"import": import_id}
        return {refusal(learned.request("GET", path, params=query), status) for path in PATHS}

    foreign = Project.create(owner, animals(5)[0], classes=["a", "b"]).get()["last_import"]["id"]
    for unknown in (foreign, 2**31 - 1):
        (said,) = refusals(unknown, 422)
        assert f"no import {unknown}" in said
    for bad in (0, 2**31, "last"):
        assert all(said.startswith("import: ") for said in refusals(bad, 422))

    own = learned.get()["last_import"]["id"]
    for state, words in [(ImportState.PENDING, "still being read"), (ImportState.FAILED, "failed")]:
        with server.database.write() as session:
            session.get(Import, own).state = state
        (said,) = refusals(own, 409)
        assert words in said
