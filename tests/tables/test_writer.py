import csv
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.columns import ReadOptions
from app.tables.reader import open_table
from app.tables.writer import ExportFormat, write_table


def written(table, raw=False):
    return b"".join(write_table(ExportFormat.CSV, table.schema, table.to_batches(3), raw=raw))


def cells(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\r=1", " =1", "-1+A1"])
def test_formulas_are_guarded_unless_raw(text):
    table = pa.table({text: [text]})
    assert cells(written(table)) == [["'" + text]] * 2
    assert cells(written(table, raw=True)) == [[text]] * 2


@pytest.mark.parametrize("text", ["-12,50", "-1.5e3", "+7", "-$1,200.00", "-5 %", "-", "a=b"])
def test_numbers_and_plain_text_are_left_alone(text):
    assert cells(written(pa.table({"a": [text]}))) == [["a"], [text]]


def test_nulls_floats_and_minimal_quotes():
    table = pa.table({"a": ["x;=1", "é"], "label": [None, "y"], "confidence": [0.25, None]})
    assert written(table).decode() == 'a,label,confidence\r\n"x;=1",,0.25\r\né,y,\r\n'


@st.composite
def tables(draw):
    text = st.text(st.sampled_from([*',;|\t"\r\n =-01a', "é", "東", "😀"]), max_size=8)
    name = text.map(str.strip).filter(bool)
    names = draw(st.lists(name, min_size=1, max_size=5, unique=True))
    row = st.lists(text, min_size=len(names), max_size=len(names))
    rows = draw(st.lists(row.filter(lambda row: "".join(row).strip()), min_size=1, max_size=8))
    return pa.table(list(zip(*rows, strict=True)), names=names)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(tables())
def test_any_table_survives_writing_and_reading(table):
    with open_table(io.BytesIO(written(table, raw=True)), ReadOptions()) as reader:
        assert reader.read_all().to_pydict() == table.to_pydict()
