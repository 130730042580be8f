"""What is sent, and what a reply means."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.services.llm.prompts import Example, Prompter, contents
from rowcall.services.stores.classes import ClassInfo

NAMES = ["spam", "not spam", "U.S.", "1", "-1", "体育", "Straße", "'quoted'"]


def prompter(names, description="", guidelines=""):
    classes = [ClassInfo(at, name, description, False, None) for at, name in enumerate(names, 1)]
    return Prompter(classes, guidelines)


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        *((name, name) for name in NAMES),
        (" SPAM.\n", "spam"),
        ('"Not spam".', "not spam"),
        ("**Class: `spam`**", "spam"),
        ("“u.s.”", "U.S."),
        ("「体育」。", "体育"),
        ("STRASSE", "Straße"),
        ("-1.", "-1"),
        ("<think>spam? No.</think>\n\nnot spam", "not spam"),
        ("<think>spam", None),
        ("It is not spam", None),
        ("spam or not spam", None),
        ('"spam" "not spam"', None),
        ("spam\nnot spam", None),
        ("spam?", None),
        (".1", None),
        ("", None),
        pytest.param('"' * 1_000_000, None, id="quotes"),
    ],
)
def test_only_a_whole_reply_is_a_class(reply, meant):
    assert [None, *NAMES][prompter(NAMES).class_in(reply)] == meant


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(), min_size=1, max_size=5))
def test_no_cell_passes_for_another_column(cells):
    names = [f"c{at}" for at in range(len(cells))]
    (content,) = contents(pa.table([[each] for each in cells], names), names)
    assert [line.partition(": ")[0] for line in content.split("\n")] == names


def test_a_prompt_is_bounded_and_names_every_class():
    long, names = "é" * 20_000, [f"class {at}" for at in range(200)]
    columns = [f"c{at}" for at in range(50)]
    (content,) = contents(pa.table([[long]] * 50, columns), columns)
    messages = prompter(names, long, long).messages(content, [Example(content, "class 0")] * 4)
    assert "\nc1: é" in content
    assert sum(len(each.content) for each in messages) < 20_000 + len("\n- : ".join(names))
    assert all(f"- {name}: é" in messages[0].content for name in names)
