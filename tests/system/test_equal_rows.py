import random
from collections import Counter

import pyarrow as pa
import pytest

from rowcall.domain.columns import Column, ColumnKind
from rowcall.worker import equal_rows

COLUMNS = [
    Column(name="word", kind=ColumnKind.CATEGORY),
    Column(name="size", kind=ColumnKind.NUMBER),
    Column(name="day", kind=ColumnKind.DATE),
]
VALUES = [
    ["a", "A", ""],
    ["1", "NA", "?", "", "12345678901234567890", "12345678901234567891"],
    ["2024-01-01", "2024-01-01 00:00:01", "soon", ""],
]


def table(rows):
    whole = pa.table({each.name: [row[at] for row in rows] for at, each in enumerate(COLUMNS)})
    return pa.Table.from_batches(whole.to_batches(max_chunksize=4))


@pytest.mark.parametrize("seed", range(40))
def test_rows_are_equal_exactly_when_their_values_are(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(equal_rows, "_PART_BYTES", rng.choice([0, 2**20]))
    stored = [tuple(map(rng.choice, VALUES)) for _ in range(rng.randint(10, 40))]
    sent = rng.sample(stored[2:8], 6)
    for place in rng.sample(range(6), rng.choice([0, 1, 6])):
        sent[place] = tuple(map(rng.choice, VALUES))

    blocks = (table(stored[at : at + 3]) for at in range(0, len(stored), 3))
    equal = equal_rows.compare(table(sent), blocks, COLUMNS)

    assert equal.count == sum(row in stored for row in sent)
    assert equal.are_just(range(3, 9)) == (Counter(sent) == Counter(stored[2:8]))
    if equal.are_just(range(3, 9)):
        twins = equal.twins(range(3, 9), None)
        assert ([stored[row - 1] for row in twins], sorted(twins)) == (sent, [*range(3, 9)])
