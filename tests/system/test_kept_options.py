import io

import pytest

from rowcall.domain.columns import ReadOptions
from rowcall.services.intake.kept_options import with_kept

HEADER, NAMES, UNNAMED = "day,payee,sum\n", ["day", "payee", "sum"], ["column_1", "column_2"]
ROWS = "".join(f"2024-01-{day:02},Shop {day},-{day}.50\n" for day in range(1, 21))
TITLED = "Bank\nAccount,1\n\n" + HEADER + ROWS
FRUIT = "apple,red\npear,green\nplum,blue\nfig,black\n"


@pytest.mark.parametrize(
    ("text", "kept", "names", "fitting"),
    [
        (TITLED, {"header_line": 4}, NAMES, {"header_line": 4}),
        (HEADER + ROWS, {"header_line": 4, "every_line": True}, NAMES, {"every_line": True}),
        (HEADER + ROWS, {"header_line": 4, "separator": ","}, [], {"separator": ","}),
        (HEADER + ROWS, {"separator": ";"}, NAMES, {}),
        (HEADER + ROWS, {"header_line": 0}, UNNAMED, {}),
        (ROWS, {"header_line": 0}, UNNAMED, {"header_line": 0}),
        (FRUIT, {"header_line": 0}, UNNAMED, {"header_line": 0}),
    ],
    ids=range(7),
)
def test_an_option_is_kept_while_it_fits(text, kept, names, fitting):
    found = with_kept(io.BytesIO(text.encode()), ReadOptions(), kept, names)

    assert found.model_dump(exclude_unset=True) == fitting
