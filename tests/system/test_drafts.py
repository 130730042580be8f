import io
import random

import pyarrow as pa
import pytest

from rowcall.domain.classes import class_key
from rowcall.domain.columns import ReadOptions
from rowcall.services.intake import new_projects
from rowcall.services.intake.drafts import Draft
from rowcall.services.intake.previews import Preview
from rowcall.tables.roles import count_values
from rowcall.web.pages.draft_form import DraftForm
from tests.support.tables import to_csv

PETS, SHOPS = ["cat", "dog", ""], ["food", "rent", "other"]


def draft_of(columns, classes=(), **fields):
    """Each column repeats its values."""
    cells = {name: (values * 60)[:60] for name, values in columns.items()}
    table = pa.table(cells | {"size": [str(n % 7 + 10) for n in range(60)]})
    form = DraftForm.sent({"classes": "\n".join(classes), **fields})
    return Draft(Preview(True, ReadOptions(), [], "csv", [], {}, [], table), form.choices()), form


@pytest.mark.parametrize(
    ("columns", "classes", "chosen", "rivals"),
    [
        *(({name: PETS}, [], name, []) for name in ("Label", "Catégorie", "true_class", "标签")),
        ({"label": [""]}, ["cat", "dog"], "label", []),
        ({"label": PETS, "category": SHOPS}, [], "label", ["category"]),
        ({"label": ["0", "1"]}, ["cat", "dog"], "label", []),
        ({"kind": PETS}, ["Cat", "Dog", "Fox"], "kind", []),
        ({"kind": PETS, "category": SHOPS}, ["cat", "dog", "other"], "kind", []),
        ({"kind": PETS}, [], "", []),
        ({"category": SHOPS}, ["fraud", "other"], "", ["category"]),
        ({"first": PETS, "second": PETS}, ["cat", "dog"], "", ["first", "second"]),
        ({"garden": ["yes", "no"]}, ["yes", "no"], "", ["garden"]),
        ({"label": [f"Paid to shop {n}" for n in range(60)]}, [], "", ["label"]),
    ],
)
def test_the_label_column_is_preselected_or_named(columns, classes, chosen, rivals):
    draft, _ = draft_of(columns, classes)

    assert (draft.label_column, draft.rivals()) == (chosen, rivals)


def test_the_owners_choice_of_none_stands():
    columns = {"id": [str(n) for n in range(60)], "label": PETS}
    draft, _ = draft_of(columns, label_column="", id_column="")

    assert (draft.label_column, draft.id_column, draft.rivals()) == ("", "", ["label"])


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        ("cat dog - -- … TBD NA ?", "cat dog"),
        ("+ - 0", "0 + -"),
        ("x -", "- x"),
        ("* ** *** -", "* ** ***"),
        ("EU APAC NA", "APAC EU NA"),
        ("ZA BW NA ZM", "BW NA ZA ZM"),
        ("YES NO NA", "NO YES"),
        ('["cat"] ["dog"] [] ["cat","dog"]', "cat dog"),
    ],
)
def test_which_values_start_as_classes(values, classes):
    draft, _ = draft_of({"label": values.split()})

    assert list(draft.classes.values()) == classes.split()


def test_a_project_gets_the_classes_that_the_page_showed():
    rng, started = random.Random(0), 0
    pool = ["cat", "Cat", "dog", "dgo", "EU", "NA", "-", "+", "TBD", "?", "1.0", ""]
    pool += ['["cat"]', '["cat", "dog"]']
    for _ in range(200):
        values = rng.sample(pool, rng.randint(3, 7))
        shown = [value for value in count_values(pa.chunked_array([values])) if value.key]
        options = ["blank", *(f"class:{value.name}" for value in shown)]
        fields = {f"meaning.{value.key}": rng.choice(options) for value in rng.choices(shown, k=2)}
        typed = rng.choice([[], [], ["cat", "dog"]])
        draft, form = draft_of({"label": values}, typed, label_column="label", **fields)
        if draft.label_fault() or len(draft.classes) < 2:
            continue
        table = draft.seen.head
        content = to_csv(table.column_names, [row.values() for row in table.to_pylist()])
        _, classes = new_projects.plan("t", form.settings(draft), io.BytesIO(content))
        assert set(map(class_key, classes)) == set(draft.classes), (values, fields, typed)
        started += 1
    assert started > 75


def test_a_guessed_key_says_what_it_does_to_later_files():
    draft, _ = draft_of({"id": [str(500 + 3 * n) for n in range(60)], "label": PETS})

    assert draft.id_column == "id"
    assert 'is not added if its "id" is known' in draft.id_note
