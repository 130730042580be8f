"""Finding the table among the lines of an export."""

import csv
import io
import random

import pytest

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.tables.reader import open_table
from tests.tables.reading import read

NAMES = ["Booked", "Party", "Sum", "Kind"]
PARTIES = ["Bakery", "Tram 4", "Lee, Jo", 'The "Anchor"', "Café Süd", "Water works"]


def ledger(count=12, seed=0):
    pick = random.Random(seed)
    return [
        [
            f"2024-05-{pick.randint(10, 28)}",
            pick.choice(PARTIES),
            f"{pick.uniform(-90, 90):.2f}",
            pick.choice(["card", "transfer", ""]),
        ]
        for _ in range(count)
    ]


def saved(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def padded(rows):
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


ABOVE = {
    "nothing": [],
    "a title": [["Statement for May"]],
    "details": [["Account:", "40012345"], ["Holder:", "Example Ltd"], ["Balance:", "9.50"], []],
    "many details": [[f"Limit {at}", f"{at}00.00"] for at in range(18)] + [[]],
    "a long notice": [[f"{at}. This is no receipt, and may be late."] for at in range(70)] + [[]],
    "a wide line": [["40012345", "2024-05-01", "2024-05-31", "12", "EUR", "9.50", "x"], []],
    "a summary": [["Opened", "Closed"], ["1.00", "9.50"], [], ["Movements"]],
    "comments": [["# made 2024-06-01"], ["# by the shop"]],
}
BELOW = {
    "nothing": [],
    "totals": [["Total", "", "9.50", ""]],
    "totals in another language": [["Kokku", "", "9.50", ""]],
    "sums alone": [["", "", "-1209.50", ""]],
    "short totals": [[], ["合计", "", "9.50"]],
    "a count": [["(12 rows affected)"]],
    "a notice": [[], [], ["No advice is given, or meant."], ["Ask us."], [], ["Made on 1 June"]],
    "another table": [[], ["Kind", "Count"], ["card", "7"], ["transfer", "5"]],
}


@pytest.mark.parametrize("below", BELOW)
@pytest.mark.parametrize("above", ABOVE)
def test_the_table_is_found_between_any_preamble_and_any_footer(above, below):
    pick = random.Random(above + below)
    for header in ([NAMES], []):
        for shape in (list, padded):
            rows = ledger(pick.choice([12, 40, 400]), pick.random())
            lines = shape([*ABOVE[above], *header, *rows, *BELOW[below]])
            content = saved(lines, pick.choice(",;\t|"), quoting=pick.choice([0, csv.QUOTE_ALL]))

            (names, *found), reader = read(content, encoding="utf-8")

            assert [row[:4] for row in found] == rows
            assert names[:4] == (NAMES if header else [f"column_{at}" for at in (1, 2, 3, 4)])
            assert len(reader.set_aside) == sum(map(bool, ABOVE[above] + BELOW[below]))
            assert read(content, **reader.options.model_dump())[0] == [names, *found]


def test_what_is_set_aside_is_named_and_can_be_kept():
    content = saved([["May"], [], NAMES, *ledger(), ["Total", "", "9.50", ""]])

    _, reader = read(content)

    assert reader.set_aside == {1: "May", 16: "Total | 9.50"}
    assert read(content, header_line=3)[1].set_aside == reader.set_aside
    assert read(content, every_line=True)[0][-1] == ["Total", "", "9.50", ""]


@pytest.mark.parametrize(
    "row",
    [
        ["Pending", "Bakery", "1.00", "card"],
        ["2024-05-30", "Total", "45.00", ""],
        ["2024-05-30", "", "", ""],
        ["2024-05-30", "Note: late", "unknown sum", "card"],
        ["NA", "NA", "NA", "NA"],
        ["", "Bakery", "1.00", ""],
        ["", "Bakery", "", ""],
        ["", "", "31.00", ""],
        ["2024-05-30", "Bakery", "<0.01", ""],
    ],
)
@pytest.mark.parametrize("gap", [[], [[]]])
def test_a_row_with_a_slip_is_still_a_row_at_either_end(row, gap):
    rows = ledger(30)
    assert read(saved([NAMES, *gap, row, *rows, *gap, row]))[0] == [NAMES, row, *rows, row]


def test_unlabeled_rows_below_a_gap_are_rows():
    labeled = "".join(f"Message number {at},{'ab'[at % 2]}\n" for at in range(20))
    table, _ = read(f"text,label\n{labeled}\nWhere is it?\nRe: my order,\n")
    assert table[-2:] == [["Where is it?", ""], ["Re: my order", ""]]


@pytest.mark.parametrize("names", [["label", "by", "text"], ["id", "text", "label", "by"]])
@pytest.mark.parametrize("gap", [[], [[]]])
def test_rows_that_only_have_their_text_are_rows_at_either_end(names, gap):
    def row(at, *filled):
        cells = {
            "id": str(at),
            "label": "ab"[at % 2],
            "by": "Jo",
            "text": f"Re: my order {at} is late",
        }
        return [cells[name] if not filled or name in filled else "" for name in names]

    first, *labeled = [row(0, "text"), *map(row, range(1, 400))]
    unlabeled = [row(at, "text") for at in range(400, 420)]

    table, _ = read(saved([names, first, *labeled, *gap, *unlabeled]))

    assert table[1:] == [first, *labeled, *unlabeled]


def test_a_last_line_that_goes_on_from_the_row_above_is_a_row_like_the_others():
    rows = [each for row in ledger(2) for each in ([*row[:3], "card"], ["", "Ref 7 of May"])]
    assert read(saved([NAMES, *rows]))[0][1:] == padded(rows)


def test_a_name_that_starts_with_total_is_no_total():
    films = [["film", "year"], *([f"Part {at}", str(1990 + at)] for at in range(9))]
    assert len(read(saved([*films, ["Total Recall", "1990"]]))[0]) == 11
    assert read(saved([*films, ["Grand Total", "9"]]))[0] == films


def test_an_odd_row_after_a_gap_does_not_start_the_table():
    lines = [["date", "payee", "amount", "type"], *ledger(), ["unknown day", "x", "some", "y"]]
    content = saved([*lines[:-1], [], lines[-1], *ledger(40)])
    assert read(content)[0] == [*lines, *ledger(40)]


@pytest.mark.parametrize("rows_above", [1, 500])
def test_stray_quotes_in_a_tsv_file_swallow_no_rows(rows_above):
    rows = [["plain", "a"]] * rows_above + [['"Best ever', "a"], ["Fine", "b"], ['It is 24"', "b"]]
    assert read("".join(f"{a}\t{b}\n" for a, b in [["text", "label"], *rows]))[0][1:] == rows


def test_a_file_that_was_cut_short_is_refused():
    with pytest.raises(InvalidInput, match="Line 14 has only 1 of 4"):
        read(saved([NAMES, *ledger(), ["2024-05-30"]]))


@pytest.mark.parametrize(
    ("headers", "names"),
    [
        ([NAMES, ["Day", "Who was it?", "How much?", "Kind"], ['{"Id":1}'] * 4], NAMES),
        ([NAMES, ["", "", "EUR", ""]], NAMES),
        ([NAMES, ["-", "-", "EUR", "-"]], NAMES),
        ([NAMES, ["----"] * 4], NAMES),
        ([NAMES, ["Pending items are not listed."], ["Booked items"]], NAMES),
        ([["", "Other side", "Money", "Other"], NAMES], NAMES),
        ([[*NAMES[:3], ""], ["", "Response", "", "Other"]], [*NAMES[:3], "column_4"]),
    ],
)
def test_extra_header_rows_are_no_rows(headers, names):
    assert read(saved([*headers, *ledger()]))[0] == [names, *ledger()]


@pytest.mark.parametrize(
    "content",
    [
        "M,0.455,15\nF,0.35,7\nM,0.5,9\n",
        "1,2,x\n3,4,y\n",
        "01.02.2024;Shop;-1,10\n02.02.2024;Tram;-2,20\n",
        "Shop;-1,10\nTram;-2,20\nBank;3,00\n",
        "2024-05-01,about 3,Shop\n2024-05-02,4.50,Tram\n2024-05-03,1.20,Bank\n",
        "5 Jan 2024,Shop\n6 Jan 2024,Tram\n7 Jan 2024,Bank\n",
        "a@example.org,Ann\nb@example.org,Bo\nc@example.org,Cy\n",
        "ham\tSee you\nspam\tFree entry\nham\tOk\n",
        "The soup was cold when it came,bad\nWe had a very fine evening there,good\n"
        "Nobody took our order for an hour,slow\n",
        "Cold soup, warm beer\nNice people\nSlow, loud, and dear\n",
        "Is it open on Sunday?\nMy card was refused\nWhere is my parcel?\n",
        "Too salty!\nIt came a day late\nWorks as it should\n",
        "快递太慢了，等了一周\n味道很好，价格也便宜\n包装破了\n",
        "Change my address\nIt came a day late\nWorks as it should\n",
        "Thanks, great\nIt came a day late\nSlow, but it works\nWorks as it should\n",
        "It came late, and the box was wet\nThe lid was loose, so it all ran out\n",
        "I was charged $1,200 twice for one order\nIt came a day late\nWorks as it should\n",
        "We came for the soup.\tDie Suppe lockte uns her.\n"
        "It was cold when it came.\tSie war schon kalt.\n",
        "17\n23\n5\n",
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(content):
    (names, *rows), reader = read(content, encoding="utf-8")

    assert (names[0], reader.options.header_line) == ("column_1", 0)
    assert [reader.options.separator.join(row) for row in rows] == content.splitlines()


@pytest.mark.parametrize(
    "content",
    [
        "0,1,2\n5,3,9\n4,4,1\n",
        "land,2023,2024\nPeru,1,2\nMali,3,4\n",
        "land,1/22/20,1/23/20\nPeru,1,2\nMali,3,4\n",
        "id,400.0,402.5,405.0,407.5\na1,0.3,0.1,0.4,0.2\na2,0.2,0.6,0.1,0.5\n",
        "text,spam\nWin a prize today,spam\nSee you at noon,ham\n",
        "Vor und Nachname,Ort\nAnn Lee,Bonn\nJo Roe,Ulm\n",
        "shop,202401,202402,202404\nUlm,1.5,2.5,0.5\nBonn,3.5,1.5,4.5\n",
        "Job role,Hiring firm\nHead cook,Red Inn\nNight porter,Old Mill\n",
        "Customer feedback\nIt came a day late\nWorks as it should\n",
        "What should we change?\nIt came a day late\nWorks as it should\n",
        "Bewertung\nKam einen Tag zu spät\nTut, was es soll\n",
        "评论内容\n快递太慢了，等了一周\n味道很好\n",
    ],
)
def test_names_that_resemble_values_are_still_a_header(content):
    assert read(content, encoding="utf-8")[1].options.header_line == 1


def test_the_owner_has_the_last_word_on_the_header():
    assert read("pear,red\nplum,blue\n", header_line=0)[0][1:] == [
        ["pear", "red"],
        ["plum", "blue"],
    ]
    assert read("1,2,x\n3,4,y\n", header_line=1)[0] == [["1", "2", "x"], ["3", "4", "y"]]


@pytest.mark.parametrize("rows_above", [2, 2000])
@pytest.mark.parametrize(
    ("separator", "written", "meant"),
    [
        (",", '"a, b"\t', "a, b"),
        (",", '"a\n""b"" , c"  ', 'a\n"b" , c'),
        (",", r'"a \"b\", C:\temp"', r'a "b", C:\temp'),
        (",", r'"say \"a\""', 'say "a"'),
        (",", '"a 24" screen"', 'a 24" screen'),
        (",", '"Oh "no", she said"', 'Oh "no", she said'),
        (",", '"Blue" tiles', '"Blue" tiles'),
        ("\t", '"Blue" tiles', '"Blue" tiles'),
        ("\t", '"Blue" and "red"', '"Blue" and "red"'),
        ("\t", '"never closed', '"never closed'),
        (",", '="007"', "007"),
        (";", '="a; b"', "a; b"),
        (",", '"=""007"""', "007"),
        (",", '"x,=""007"""', 'x,="007"'),
        (",", '"+,="",x"', '+,=",x'),
        (",", '=LEN("007")', '=LEN("007")'),
    ],
)
def test_each_way_of_quoting_is_read_wherever_it_first_shows(separator, written, meant, rows_above):
    plain = [[str(at), "plain", "end"] for at in range(rows_above)]
    lines = [["n", "words", "more"], *plain, ["8", written, "end"], ["9", "last", "end"]]

    table, _ = read("\n".join(map(separator.join, lines)))

    assert table[1:] == [*plain, ["8", meant, "end"], ["9", "last", "end"]]


@pytest.mark.parametrize("rows_above", [6, 600])
@pytest.mark.parametrize("row", ["7,Roe, Al,Oslo,", "7,Roe,Al,Lima,", "7,Roe, Al,,", "7,1,5,Rome,"])
def test_a_cell_that_a_separator_pushed_into_the_labels_is_refused(row, rows_above):
    rows = [
        f"{at},v{at},{['Oslo', 'Rome'][at % 2]},{['a', '', 'b'][at % 3]}"
        for at in range(rows_above)
    ]
    content = "\n".join(["id,vendor,city,label", *rows, row, *rows[:3]])

    with pytest.raises(InvalidInput, match=f"Line {rows_above + 2} has 5 cells"):
        read(content)
    assert read(content.replace(row, "7,Roe,Oslo,a,"))[0][-4] == ["7", "Roe", "Oslo", "a"]


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("Our guests said\nIt came a day late\nWorks as it should\n", ["Our guests said"], 2),
        ("Log\n\n" + saved([NAMES, *ledger()]), ["Log"], 14),
        ("0.5,1.5,kind\n0.3,0.9,a\n0.1,0.2,b\n", ["kind"], 2),
        ("Great\nIt came a day late\nWorks as it should\n", ["column_1"], 3),
        ("column_1\nIt came a day late\nWorks as it should\n", ["column_1"], 2),
        ("Kind,all\n\n" + saved([NAMES, *ledger()]), ["Kind"], 12),
    ],
)
def test_names_that_are_expected_settle_a_doubt(content, names, rows):
    with open_table(io.BytesIO(content.encode()), ReadOptions().expecting(names)) as reader:
        assert set(names) <= set(reader.columns)
        assert len(reader.read_all()) == rows
