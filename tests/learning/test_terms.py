import numpy as np
import pyarrow as pa
import pytest

from rowcall.learning.features.terms import Terms


def cosines(**columns):
    texts = pa.table(columns)
    vectors = Terms(texts).vectors(texts)
    return (vectors @ vectors.T).toarray()


@pytest.mark.parametrize(
    "texts",
    [
        ["FEDEX 7731", "fedex 1180", "PETCO"],
        ["transferring money", "transfered it", "lost card"],
        ["股票市场大跌", "今天股票上涨", "足球比赛结束"],
        ["บัตรเครดิตหาย", "ขอบัตรเครดิตใหม่", "โอนเงินไม่ได้"],
        ["Kontoauszug", "Kontoführung", "Überweisung"],
    ],
)
def test_texts_that_share_a_word_or_a_stem_are_alike(texts):
    likeness = cosines(text=texts)[0]
    assert likeness[1] > 0.08 > 0.01 > likeness[2]


def test_case_width_and_spacing_make_no_difference():
    assert cosines(text=["ＡＴＭ  Fee", " atm\tfee"]) == pytest.approx(np.ones((2, 2)))


def test_a_word_in_another_column_is_another_term():
    assert cosines(origin=["Oslo", "Lima"], goal=["Lima", "Oslo"])[0, 1] == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_vector_does_not_depend_on_the_texts_around_it(seed):
    rng = np.random.default_rng(seed)
    letters = list("ab 1.東😀\x00")
    texts = pa.table(
        {"text": ["".join(rng.choice(letters, n)) for n in rng.choice([0, 1, 9, 400], 30)]}
    )
    terms = Terms(texts)
    alone = [terms.vectors(texts[row : row + 1]).toarray() for row in range(len(texts))]
    assert np.vstack(alone) == pytest.approx(terms.vectors(texts).toarray())
