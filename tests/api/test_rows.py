import random

import pyarrow as pa
import pytest

from rowcall.services.results import search
from tests.support.project import Project, ok
from tests.support.tables import to_csv


def test_search_filter_and_sort_agree_with_a_plain_scan(owner):
    rng, words = random.Random(0), ["Straße", "ÉCOLE", "100%", "a_b", "plain", "plain", "other"]
    rows = [[rng.choice(words), f"{rng.gauss(n % 2, 0.6):.2f}", ""] for n in range(1700)]
    rows[1400][0], rows[700][0], rows[701][0] = "Needle", "two\nlines", "nul\0needle"
    for n in range(30):
        rows[n][2] = "ab"[n % 2]
    content = to_csv(["word", "size", "label"], rows)
    project = Project.create(owner, content, label_column="label", audit=False)
    labels = project.labels()

    for _ in range(40):
        text = rng.choice(
            ["", "école", "STRAß", "%", "_", "needle", "nowhere", "0.1", "plain\nother", "o l"]
        )
        label, sign, offset = rng.choice(["", "a"]), rng.choice([0, 1, -1]), rng.choice([0, 190])
        expected = [
            item["row"]
            for item in sorted(labels, key=lambda item: sign * item["confidence"])
            if any(
                text.lower() in cell.lower().replace("\n", " ") for cell in rows[item["row"] - 1]
            )
            and label in ("", item["label"])
        ]
        sort = ["row", "confidence", "-confidence"][sign]

        found = project.get("/rows", search=text, label=label, sort=sort, offset=offset)

        assert [item["row"] for item in found["items"]] == expected[offset : offset + 50]
        assert found["next_offset"] == (offset + 50 if len(expected) > offset + 50 else None)
        assert found["total"] == len(expected)


@pytest.mark.parametrize("distinct", [255, 256, 257, 65_535, 65_536, 65_537])
def test_a_chunk_is_searched_right_whatever_its_count_of_distinct_cells(distinct):
    index = search.index_of(pa.record_batch({"only": [f"<{n}>" for n in range(distinct)]}))

    found = search.rows_holding(
        b"<%d>" % (distinct - 1), index["words"].encode(), index["lines"], distinct
    )

    assert found.nonzero()[0].tolist() == [distinct - 1]


def test_a_ruling_outlasts_later_answers_until_it_is_withdrawn(server, project):
    ruled = ok(project.request("PUT", "/rows/9/ruling", json={"label": "fox"})).json()
    assert (ruled["label"], ruled["source"], ruled["cells"]["tag"]) == ("fox", "human", "A-00008")
    for name in ("second", "third"):
        project.join(server, name).answer({9: "cat"})
    assert project.label_of(9) == ("fox", "human")

    ok(project.request("DELETE", "/rows/9/ruling"))

    assert project.label_of(9) == ("cat", "human")
