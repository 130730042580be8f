"""Whatever the bytes, the answer is a table or an error that a user can read."""

import io
import math
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.tables.frame import typed_frame
from rowcall.tables.kinds import profile_columns
from rowcall.tables.numbers import parse_number
from rowcall.tables.reader import open_table

PIECES = [
    *",;\t|\"'\r\n\0 {}[]:#%€-.",
    "\n",
    "sep=",
    "id",
    "a",
    "1",
    "000",
    "1e999",
    "2024-02-30",
    "\ufeff",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
bounded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@bounded
@given(TEXTS.map(str.encode) | st.binary(max_size=60))
def test_any_bytes_give_a_table_or_a_plain_error(content):
    with suppress(InvalidInput), open_table(io.BytesIO(content), ReadOptions()) as reader:
        table = reader.read_all()
        assert len({name for name in reader.columns if name.strip()}) == table.num_columns
        assert len(typed_frame(table, profile_columns(table))) == len(table) > 0


@bounded
@given(TEXTS | st.text(max_size=12), st.booleans())
def test_any_text_is_a_finite_number_or_none(text, decimal_comma):
    number = parse_number(text, decimal_comma)

    assert number is None or math.isfinite(number)
