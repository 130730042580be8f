import numpy as np
import pandas as pd
import pytest

from tests.learning.auto_rig import Project
from tests.learning.tiny_tabpfn import tiny_checkpoint


def slanted(size=800, columns=6):
    points = np.random.default_rng(0).normal(size=(size, columns))
    return points, (points[:, 0] + points[:, 1] > 0).astype(int)


def scores(step):
    return {model.name: model.score for model in step.report.models}


def test_chosen_rows_teach_more_than_as_many_random_ones():
    chosen = Project(*slanted()).answer(20, 10, 10, 10, 10).accuracy()
    assert 1 - chosen < (1 - Project(*slanted()).imported(60).accuracy()) / 2


@pytest.mark.parametrize("batches", [[1] * 15, [15]])
def test_a_small_class_is_found_whatever_the_batch(batches):
    points, truth = slanted(columns=3)
    truth[points[:, 0] + points[:, 1] > 3] = 2
    project = Project(points, truth)
    project.rows = np.flatnonzero(truth < 2)[:20]
    assert "searching for 1 class" in project.step().report.summary
    assert 2 in truth[project.answer(*batches).rows]


def test_the_queue_does_not_spend_answers_on_copies_of_one_row():
    points, truth = slanted(size=100)
    copy_of = np.arange(1000) % 100
    ask = Project(points[copy_of], truth[copy_of]).imported(20).step().ask
    assert len(set(copy_of[ask[:10]])) == 10


def test_the_start_asks_first_about_a_frequent_row_and_about_none_twice():
    points, truth = slanted(size=200)
    copy_of = np.where(np.arange(3000) % 3, np.arange(3000) // 3 % 200, 7)
    asked = copy_of[Project(points[copy_of], truth[copy_of]).step().ask]
    assert (asked[0], len(set(asked))) == (7, 20)


def test_thousands_of_copies_of_an_unsure_row_take_one_place_in_the_queue():
    points, truth = slanted(size=300)
    project = Project(points, truth).imported(20)
    copy_of = np.append(np.arange(300), np.full(3000, project.step().ask[0]))
    ask = Project(points[copy_of], truth[copy_of]).imported(20).step().ask
    assert len(set(copy_of[ask])) == 20


def test_few_labels_spread_along_clusters(monkeypatch):
    angle, arm = np.random.default_rng(0).uniform(2, 12, 1200), np.arange(1200) % 2
    turned = angle + np.pi * arm
    spiral = angle[:, None] * np.column_stack([np.cos(turned), np.sin(turned)])
    with_graph = Project(spiral, arm).answer(20, 10).accuracy()
    monkeypatch.setattr("rowcall.learning.methods.auto.kernels.FLOW_LABELS", 0)
    assert 1 - with_graph < (1 - Project(spiral, arm).answer(20, 10).accuracy()) / 2


def test_a_code_among_numbers_is_told_from_the_numbers_around_it():
    rng = np.random.default_rng(0)
    is_code = rng.random(2000) < 0.2
    ports = np.where(is_code, 445, rng.integers(2000, size=2000))
    frame = {"port": ports, "size": rng.normal(size=2000)}
    assert Project(frame, (ports == 445).astype(int)).answer(20).accuracy() == 1


def test_imported_labels_score_the_members_at_once_and_only_once():
    points, _ = slanted()
    project = Project(points, (points[:, 0] * points[:, 1] > 0).astype(int)).imported(400)
    first, again = project.step(), project.step()
    assert 0.7 < scores(first)["Oblique extra trees"] < 1  # It gets all right that it has seen.
    assert scores(first) == scores(again)
    assert (project.probabilities(first) == project.probabilities(again)).all()


@pytest.mark.parametrize(("is_imported", "factor"), [(True, 1.25), (False, 2)])
def test_probabilities_foretell_the_number_of_errors(is_imported, factor):
    points, _ = slanted(size=3000)
    noise = np.random.default_rng(1).logistic(size=3000)
    project = Project(points, (2 * points[:, 0] + noise > 0).astype(int))
    project = project.imported(320) if is_imported else project.answer(20, *[60] * 5)
    others = np.setdiff1d(np.arange(3000), project.rows)
    probabilities = project.probabilities(project.step())[others]
    wrong = (probabilities.argmax(axis=1) != project.truth[others]).sum()
    assert wrong / factor < (1 - probabilities.max(axis=1)).sum() < wrong * factor


def test_the_state_survives_undone_answers_new_rows_new_columns_and_new_classes():
    points, truth = slanted()
    before = Project(points[:400, :4], truth[:400]).answer(20, 20, 20)
    for classes in (2, 3):
        after = Project(points, 1 - truth, classes)
        after.rows, after.state = before.rows[:-5], before.state
        assert after.accuracy() > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_any_table_and_any_answers_give_a_full_queue_and_probabilities(seed):
    rng = np.random.default_rng(seed)
    size, classes = [5, 260][seed > 1], [2, 3, 200][seed % 3]
    frame = pd.DataFrame(rng.integers(1 + seed % 4, size=(size, [1, 300][seed % 2])))
    if seed > 4:
        frame["text"] = pd.array(rng.choice(["", "red fox", None], size), dtype="string")
    project = Project(frame, rng.integers(classes, size=size), classes, starting_labels=2)
    step = project.imported(rng.integers(2, size - 1)).answer(1).step()
    assert len(set(step.ask) - set(project.rows)) == min(20, size - len(project.rows))
    assert project.probabilities(step).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert project.probabilities(step).min() >= 0


def test_two_telling_columns_are_found_among_a_thousand():
    assert Project(*slanted(columns=1000)).imported(200).accuracy() > 0.85


def test_rare_words_decide_a_text():
    rng, truth = np.random.default_rng(0), np.arange(900) % 150
    texts = [f"{word}x {rng.integers(40)} please" for word in 1000 + truth]
    project = Project({"text": pd.array(texts, dtype="string")}, truth).imported(300)
    assert project.accuracy() > 0.99


def test_tabpfn_joins_when_asked_for_or_says_why_not(monkeypatch, tmp_path, pytestconfig):
    project = Project(*slanted(size=80), tabpfn=True).imported(30)
    monkeypatch.setenv("ROWCALL_TABPFN_CHECKPOINT", str(tmp_path / "missing"))
    assert "ROWCALL_TABPFN_CHECKPOINT" in project.step().report.summary
    checkpoint = tiny_checkpoint(pytestconfig.cache.mkdir("tabpfn"))
    monkeypatch.setenv("ROWCALL_TABPFN_CHECKPOINT", str(checkpoint))
    assert "TabPFN" in scores(project.step())
    assert "TabPFN" not in scores(Project(*slanted(size=80)).imported(30).step())
