import gzip
import io
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput, TooLarge
from tests.tables.reading import read


def parquet(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        (" NA ", pa.large_string(), " NA "),
        ("x", pa.dictionary(pa.int8(), pa.string()), "x"),
        (None, pa.null(), ""),
        (2**64 - 1, pa.uint64(), "18446744073709551615"),
        (0.1, pa.float32(), "0.1"),
        (1.5, pa.float16(), "1.5"),
        (0.1 + 0.2, pa.float64(), "0.30000000000000004"),
        (12345678901234.0, pa.float64(), "12345678901234"),
        (1e300, pa.float64(), "1e+300"),
        (float("nan"), pa.float64(), ""),
        (True, pa.bool_(), "true"),
        (Decimal("0.0000000010"), pa.decimal128(20, 10), "0.0000000010"),
        (date(2024, 1, 5), pa.date32(), "2024-01-05"),
        (datetime(2024, 1, 5), pa.timestamp("ns"), "2024-01-05"),
        (1_000_000_001, pa.timestamp("ns"), "1970-01-01 00:00:01.000000001"),
        (datetime(2024, 1, 5, tzinfo=UTC), pa.timestamp("ms", "CET"), "2024-01-05 01:00:00+0100"),
        (time(13, 30), pa.time64("us"), "13:30:00"),
        (timedelta(minutes=90), pa.duration("s"), "1:30:00"),
        (b"caf\xc3\xa9", pa.binary(), "café"),
        (b"\xff\x00", pa.binary(), "0xff00"),
        (uuid.UUID(int=1).bytes, pa.uuid(), "00000000-0000-0000-0000-000000000001"),
        ([1, None], pa.list_(pa.int8()), "[1, null]"),
        ({"é": date(2024, 1, 5)}, pa.struct({"é": pa.date32()}), '{"é": "2024-01-05"}'),
        ([("k", 1)], pa.map_(pa.string(), pa.int8()), '[["k", 1]]'),
    ],
)
def test_every_parquet_type_becomes_faithful_text(value, kind, text):
    table, reader = read(parquet({"a": pa.array([value, None], kind)}), separator=";")
    assert table == [["a"], [text], [""]]
    assert (reader.format, reader.progress()) == ("parquet", 1)


@pytest.mark.parametrize("store_schema", [False, True])
def test_the_far_dates_that_spark_writes_keep_their_year(store_schema):
    times = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2024, 1, 5, 1, 2, 3, 4), None]
    columns = {
        "far": times,
        "fine": pa.array([1_000_000_001, -1, 10**9, None], pa.timestamp("ns")),
        "nested": [{"until": [each]} for each in times],
    }
    content = parquet(columns, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    far, fine, nested = zip(*read(content)[0][1:], strict=True)
    assert far == ("9999-12-31", "0001-01-01", "2024-01-05 01:02:03.000004000", "")
    assert fine[:2] == ("1970-01-01 00:00:01.000000001", "1969-12-31 23:59:59.999999999")
    assert fine[2:] == ("1970-01-01 00:00:01", "")
    assert nested[:2] == (
        '{"until": ["9999-12-31 00:00:00"]}',
        '{"until": ["0001-01-01 00:00:00"]}',
    )


def test_a_nested_time_past_the_year_9999_is_no_damage():
    times = pa.array([[253_402_300_800_000]], pa.list_(pa.timestamp("ms")))
    assert read(parquet({"a": times}))[0][1] == ['["10000-01-01 00:00:00.000"]']


@pytest.mark.parametrize("zone", ["Mars/Olympus", "W. Europe Standard Time", "tzlocal()"])
def test_times_in_an_unknown_zone_keep_their_instant(zone):
    kind = pa.timestamp("ms", zone)
    columns = {
        "flat": pa.array([3_600_000], kind),
        "list": pa.array([[3_600_000]], pa.list_(kind)),
        "map": pa.array([[("k", {"at": 0})]], pa.map_(pa.string(), pa.struct({"at": kind}))),
    }
    table, reader = read(parquet(columns))
    assert table[1] == [
        "1970-01-01 01:00:00Z",
        '["1970-01-01 01:00:00+00:00"]',
        '[["k", {"at": "1970-01-01 00:00:00+00:00"}]]',
    ]
    assert reader.notes == [f'The time zone "{zone}" is unknown, so its times are given in UTC.']


LINES = (
    '{"id": 12345678901234567890, "price": 1.50, "tags": [1.10, {"é": null}]}\n\n'
    '{"price": null, "id": "007", "late": true}\n'
)
ARRAY = "[\n" + LINES.replace("\n\n", ",\n") + "]"


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r\n"),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        gzip.compress(LINES.encode()),
        ARRAY,
    ],
)
def test_json_keeps_spellings_and_late_keys(content):
    table, reader = read(content, separator=";", header_line=3, encoding="cp1252")
    assert reader.format == "jsonl"
    assert table == [
        ["id", "price", "tags", "late"],
        ["12345678901234567890", "1.50", '[1.10, {"é": null}]', ""],
        ["007", "", "", "true"],
    ]


def test_half_an_emoji_is_replaced_with_a_note():
    table, reader = read('{"a": "cut \\ud83d"}\n')
    assert table[1] == ["cut \ufffd"]
    assert "cut in half" in reader.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES + '{"id": 1', "Line 4 is not valid JSON"),
        ("// Rows\n" + ARRAY, "Line 1 is not valid JSON"),
        ("```json\n" + LINES + "```", "Line 1 is not valid JSON"),
        (LINES + "[1]\n", "Line 4 is not a JSON object"),
        (LINES + '{"id": 1, "id": 2}', 'Line 4 .* "id" comes twice'),
        (LINES + '{"a": ' + "[" * 500_000, "Line 4 .* too deeply"),
        (LINES.encode("cp1252"), "Line 1 is not UTF-8"),
        (ARRAY.replace("true", "yes"), "Line 3 is not valid JSON"),
        ('[["a", "b"], [1, 2]]', "Item 1 is not a JSON object"),
        (parquet({"a": ["x"]})[:-9], "damaged"),
        (parquet({"a": pa.array([], pa.string())}), "no rows"),
    ],
)
def test_faults_name_their_place(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


@pytest.mark.parametrize(
    "content",
    [parquet({"a": ["é" * 500] * 9, "b": [1] * 9}), ('{"a": "' + "é" * 500 + '", "b": 1}\n') * 9],
    ids=["parquet", "jsonl"],
)
@pytest.mark.parametrize(
    ("limit", "fits", "too_low"),
    [
        ("MAX_ROWS", 9, 8),
        ("MAX_COLUMNS", 2, 1),
        ("MAX_CELL_BYTES", 1000, 999),
        ("MAX_FILE_BYTES", 10_000, 9000),
    ],
)
def test_limits_hold(monkeypatch, content, limit, fits, too_low):
    monkeypatch.setattr(limits, limit, fits)
    read(content)
    monkeypatch.setattr(limits, limit, too_low)
    with pytest.raises(TooLarge):
        read(content)
