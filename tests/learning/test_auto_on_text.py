"""With the real English model, which is downloaded on the first run."""

import numpy as np
import pandas as pd
import pytest

from rowcall.learning.features.names import NamedClass
from rowcall.learning.methods.registry import METHODS
from tests.learning.auto_rig import Project

WORDS = {
    "animal": "dog cat horse rabbit tiger sheep goat zebra donkey wolf squirrel giraffe",
    "fruit": "apple pear banana cherry mango peach grape lemon melon plum apricot pineapple",
    "vehicle": "truck bus tram scooter taxi van tractor bicycle ferry train jeep motorbike",
    "musical_instrument": "violin piano flute trumpet drum harp cello guitar oboe tuba banjo lute",
}
THINGS = np.array(" ".join(WORDS.values()).split())
OPENINGS = ["Here is a", "We talked about the", "I once saw a", "They sold one", "Draw me a"]
NOTES = pd.DataFrame({"note": [f"{each} {thing}" for thing in THINGS for each in OPENINGS]})
TRUTH = np.arange(len(NOTES)) * len(WORDS) // len(NOTES)


@pytest.fixture(autouse=True)
def online(monkeypatch):
    monkeypatch.setenv("ROWCALL_DOWNLOAD_MODELS", "true")


def embedded(frame, truth, names, descriptions=None):
    classes = list(map(NamedClass, names, descriptions or [""] * len(names), strict=False))
    return Project(METHODS["auto"].embedded_pool(frame, 0, classes), truth, len(names))


def by_words(frame, truth):
    return Project(METHODS["auto"].pool(pd.DataFrame(frame), 0), truth)


def test_the_names_label_a_table_before_any_answer_but_no_label_is_sure():
    project = embedded(NOTES, TRUTH, WORDS)
    assert project.accuracy() > 0.9
    assert project.probabilities(project.step()).max() < 0.75


def test_the_first_answers_do_not_undo_what_the_names_gave():
    project = embedded(NOTES, TRUTH, WORDS)
    assert min(project.answer(1).accuracy() for _ in range(6)) > 0.85


def test_codes_label_nothing_until_they_have_descriptions():
    assert embedded(NOTES, TRUTH, "ABCD").step().scorer is None
    descriptions = ["Pets and wildlife", "Fruit to eat", "Means of transport", "For making music"]
    assert embedded(NOTES, TRUTH, "ABCD", descriptions).accuracy() > 0.9


def test_answers_overrule_misleading_names():
    misled = embedded(NOTES, TRUTH, np.roll(list(WORDS), 1))
    assert misled.accuracy() < 0.1
    assert (
        misled.answer(20).accuracy() >= embedded(NOTES, TRUTH, "ABCD").answer(20).accuracy() - 0.03
    )


def test_a_rare_class_is_found_by_its_name():
    frame = pd.DataFrame({"note": [*NOTES["note"], "They sold one hammer"]})
    project = embedded(frame, np.append(TRUTH, 4), [*WORDS, "hand tool"])
    project.rows = np.arange(0, len(NOTES), 8)
    assert len(NOTES) in project.step().ask[:6]


def test_a_column_of_categories_gains_from_the_names():
    places = np.random.default_rng(0).integers(len(THINGS), size=500)
    frame = pd.DataFrame({"thing": pd.Categorical(THINGS[places]), "price": places % 7})
    assert embedded(frame, places // 12, WORDS).accuracy() > 0.85


def test_a_trait_among_many_numbers_is_not_read_as_text():
    frame = pd.DataFrame(np.eye(9, 3), columns=list("abc"))
    frame["colour"] = pd.Categorical(["red", "green", "blue"] * 3)
    assert by_words(frame, np.arange(9) % 2).step().report.text_reading is None


def payees(rng, count):
    return np.array(["".join(rng.choice(list("ABCDEFGHIKLMNOPRSTU"), 6)) for _ in range(count)])


@pytest.mark.parametrize("kind", ["string", "category"])
def test_the_start_covers_the_payees_although_one_has_a_third_of_the_rows(kind):
    rng = np.random.default_rng(0)
    places = np.where(rng.random(3000) < 1 / 3, 0, rng.integers(120, size=3000))
    frame = {"payee": pd.array(payees(rng, 120)[places], kind), "amount": rng.random(3000)}
    asked = places[by_words(frame, places % 5).step().ask]
    assert (asked[0], len(set(asked))) == (0, 20)


def test_a_new_value_of_a_category_is_labeled_by_its_words():
    names = ["FEDEX 1002", "SHELL 44", "KROGER 310"] * 10 + ["FEDEX 7731", "SHELL 9", "PETCO"]
    project = by_words({"payee": pd.Categorical(names)}, np.arange(33) % 3).imported(30)
    fedex, shell, petco = project.probabilities(project.step())[30:]
    assert min(fedex[0], shell[1]) > 0.7 > petco.max()


def test_an_answer_labels_its_copies_even_against_the_names():
    frame, truth = pd.concat([NOTES, NOTES], ignore_index=True), np.tile(TRUTH, 2)
    truth[[0, len(NOTES)]] = 1
    project = embedded(frame, truth, WORDS)
    project.rows = np.arange(0, len(NOTES), 6)
    assert project.probabilities(project.step())[len(NOTES)].argmax() == 1


def test_text_that_says_nothing_costs_the_numbers_little():
    rng = np.random.default_rng(0)
    points = pd.DataFrame(rng.normal(size=(1500, 4)), columns=list("abcd"))
    truth = (points["a"] + points["b"] > 0).to_numpy().astype(int)
    remarks = [" ".join(rng.choice(THINGS, 4)) for _ in truth]
    project = by_words(points.assign(remark=pd.array(remarks, "string")), truth)
    assert project.answer(20, 10, 10).accuracy() > 0.9


def test_the_summary_speaks_of_a_search_only_while_there_is_one():
    project = embedded(NOTES, TRUTH, [*WORDS, "hand tool"])
    for answers, searches in ((24, False), (30, True)):
        project.rows = np.arange(answers) * 8
        assert ("searching" in project.step().report.summary) == searches
