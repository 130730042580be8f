import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.domain.classes import class_key, label_in
from rowcall.domain.errors import InvalidInput


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        (' [ "billing" ] ', "billing"),
        ("['billing']", "billing"),
        ('["a, b"]', "a, b"),
        ('["a", "A", null]', "A"),
        ("[3]", "3"),
        ("[true]", "true"),
        *((blank, "") for blank in ("[]", "[ ]", "[null]", "[None]", "[nan]", '[""]')),
        *((name, name) for name in ("[spam]", "[0,10)", "[1-5]", '["a"] b', '[{"a": 1}]', "a")),
    ],
)
def test_a_list_of_one_label_is_that_label(cell, label):
    assert label_in(cell) == label


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab'\"\\x,[] é\xa0😀\n").filter(str.strip))
def test_any_label_survives_a_list(label):
    for cell in (json.dumps([label]), json.dumps([label], ensure_ascii=False), str([label])):
        assert label_in(cell) == label


@pytest.mark.parametrize("cell", ['["a", "b"]', "['a', 'b']", "['a' 'b']", "[0, 3]", "[0 3]"])
def test_several_labels_are_refused(cell):
    with pytest.raises(InvalidInput, match="list of 2 labels"):
        label_in(cell)


@pytest.mark.parametrize("name", ['["Billing"]', "[]", '["a", "b"]', "[0,10]"])
def test_a_class_that_is_named_like_a_list_keeps_its_cells(name):
    assert label_in(name, {class_key(name), "billing"}) == name
