import pyarrow as pa
import pytest

from rowcall.tables.kinds import profile_columns
from rowcall.tables.roles import count_values, likely_key

COUNTER = [str(n) for n in range(1, 41)]
NUMBERS = [str(70_000 + 13 * n) for n in range(40)]
CODES = [f"T-{n:03}" for n in range(40)]
SIZES = [str(n % 7) for n in range(40)]
PERIODS = [{"Month": ["1"] * 40}]
PERIODS += [{"for": [cell] * 40} for cell in ("2024-01-31", "2024-01", "January", "Q1 2024")]


def test_spellings_are_counted_together_under_the_commonest():
    column = pa.chunked_array([["b", "b", "b", "yes ", "Yes"], ["Yes", "YES", "1.0", ""]])

    found = [(value.name, value.count, len(value.spellings)) for value in count_values(column)]

    assert found == [("Yes", 4, 3), ("b", 3, 1), ("1", 1, 1), ("", 1, 1)]


@pytest.mark.parametrize(
    ("columns", "key"),
    [
        ({"size": SIZES, "ID": COUNTER}, "ID"),
        ({"ref": CODES, "id": NUMBERS}, "id"),
        ({"size": SIZES, "ticketId": COUNTER}, "ticketId"),
        ({"size": SIZES, "Order No.": NUMBERS}, "Order No."),
        ({"ticket": CODES, "size": SIZES}, "ticket"),
        ({"column_1": COUNTER, "ref": CODES}, "ref"),
        ({"customer_id": NUMBERS, "order_id": CODES}, "order_id"),
        ({"customer_id": NUMBERS, "size": SIZES}, "customer_id"),
        *(
            ({name: CODES, **period}, key)
            for period in PERIODS
            for name, key in [("customer_id", None), ("sku", None), ("ticket_id", "ticket_id")]
        ),
        ({"size": SIZES, "employee_id": NUMBERS, "month": ["1"] * 40}, None),
        ({"Customer Ref": CODES, "month": ["1"] * 40}, None),
        ({"month": ["1"] * 40, "Ref": CODES}, "Ref"),
        *(({name: COUNTER}, None) for name in ("Unnamed: 0", "index", "#", "No.", "row_id", "n")),
        ({"Entry No": COUNTER}, None),
        ({"size": SIZES, "customer_id": NUMBERS}, None),
        ({"size": SIZES, "order_id": NUMBERS, "invoice_id": CODES}, None),
        ({"email": [f"p{n}@example.org" for n in range(40)]}, None),
    ],
)
def test_a_key_must_name_the_same_rows_in_a_later_file(columns, key):
    table = pa.table(columns)

    assert likely_key(table, profile_columns(table)) == key
