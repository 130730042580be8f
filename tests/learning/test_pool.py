import numpy as np
import pandas as pd
import pytest

from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.start import covering_rows
from rowcall.learning.task import Task


def dense(**columns):
    frame = pd.DataFrame(columns)
    return Pool(frame, 0).features(np.arange(len(frame))).dense


def mixed_table(rng, size):
    frame = pd.DataFrame(
        {
            "number": rng.choice([0, 1, -5.5, 1e300, -1e300, 1e-300, np.inf], size),
            "date": pd.to_datetime(rng.integers(-(10**9), 10**9, size), unit="s"),
            "category": pd.Categorical(rng.integers(300, size=size).astype(str)),
            "text": pd.array(rng.choice(["red fox", "", "?!", "東京 駅"], size), dtype="string"),
        }
    )
    return frame.mask(rng.random(frame.shape) < rng.choice([0, 0.3, 1], 4))


@pytest.mark.parametrize("seed", range(20))
def test_any_table_gives_finite_features_and_so_do_unseen_rows(seed):
    rng = np.random.default_rng(seed)
    frame = mixed_table(rng, rng.choice([1, 2, 400]))
    pool = Pool(frame, seed)
    features, unseen = (
        pool.features(np.arange(len(frame))),
        pool.encoder.encode(mixed_table(rng, 9)),
    )
    assert features.dense.dtype == unseen.dense.dtype == np.float32
    assert np.isfinite(np.vstack([features.dense, unseen.dense])).all()
    assert pool.encoder.encode(frame).dense == pytest.approx(features.dense, abs=1e-5)


def test_a_large_table_read_on_demand_gives_the_same_features(monkeypatch):
    frame, rows = mixed_table(np.random.default_rng(1), 300), np.array([7, 299, 7, 0])
    whole = Pool(frame, 0).features(np.arange(300))
    monkeypatch.setattr("rowcall.learning.features.pool.PRECOMPUTED_CELLS", 0)
    assert Pool(frame, 0).features(rows).dense == pytest.approx(whole[rows].dense)


def test_numbers_are_standardised_and_blanks_flagged():
    assert dense(x=[1.0, 3.0, np.nan]).tolist() == [[-1, 0], [1, 0], [0, 1]]


def test_one_huge_value_does_not_flatten_the_others():
    values = dense(x=[*np.arange(1.0, 100), 1e9])[:, 0]
    assert values[98] - values[0] > 1


def test_categories_are_matched_by_value_and_capped():
    pool = Pool(pd.DataFrame({"c": pd.Categorical(["a", "a", "b"])}), 0)
    unseen = pd.DataFrame({"c": pd.Categorical(["b", "new", "a"], ["new", "b", "a"])})
    assert pool.encoder.encode(unseen).dense.tolist() == [[0, 1], [0, 0], [1, 0]]
    assert dense(c=pd.Categorical(np.arange(500).astype(str))).shape == (500, 129)


def test_dates_a_week_apart_share_their_weekday():
    days = dense(d=pd.to_datetime(["2024-01-01", "2024-01-08", "2024-01-04"]))
    assert np.isclose(days[0], days[1], atol=1e-4).sum() == 4  # time of day and weekday
    assert np.isclose(days[0], days[2], atol=1e-4).sum() == 2


def test_texts_that_share_words_are_closer():
    texts = dense(t=pd.array(["card was lost", "lost my card", "exchange rate"], dtype="string"))
    assert np.linalg.norm(texts[0] - texts[1]) < np.linalg.norm(texts[0] - texts[2])


def test_covering_rows_take_one_of_each_cluster_largest_first():
    cluster = np.repeat([0, 1, 2], [10, 200, 50])
    task = Task(Pool(pd.DataFrame({"x": 100.0 * cluster + np.arange(260) % 3}), 0), 2, 0)
    assert cluster[covering_rows(task, np.arange(260), 3)].tolist() == [1, 2, 0]


@pytest.mark.parametrize("count", [0, 5, 150, 999])
def test_covering_rows_are_distinct_candidates_even_when_all_rows_are_alike(count):
    task, candidates = Task(Pool(pd.DataFrame(index=range(400)), 0), 2, 0), np.arange(0, 400, 2)
    rows = covering_rows(task, candidates, count)
    assert len(set(rows) & set(candidates)) == len(rows) == min(count, 200)


def test_a_common_value_among_numbers_is_flagged_only_on_request():
    ports = np.append(np.arange(1000.0), np.full(300, 445.0))
    frame, rows = pd.DataFrame({"port": ports}), np.arange(1300)

    assert Pool(frame, 0).features(rows).dense.shape == (1300, 1)
    assert (Pool(frame, 0, flags_spikes=True).features(rows).dense[:, 1] == (ports == 445)).all()
