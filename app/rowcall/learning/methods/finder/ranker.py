"""The chance that a row is of the sought class, from models that have not seen its label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.features.pool import Pool
from rowcall.learning.features.table import Features
from rowcall.learning.methods.finder.blend import CUES, Blend, cues
from rowcall.learning.methods.finder.lessons import Lesson, Lessons, Member
from rowcall.learning.methods.finder.table_member import table_member
from rowcall.learning.methods.finder.text_member import text_member
from rowcall.learning.models.cross_validation import RowScorer
from rowcall.learning.models.training import (
    Classifier,
    class_probabilities,
    fitted,
    gather_examples,
)
from rowcall.learning.task import Guesses, KnownLabels, LabeledRows, Task

TERMS, EMBEDDINGS, TOPICS, TREES, KERNEL = 1.0, 0.4, 0.1, 0.6, 0.6
"""Prior weights. Topics stand in for missing embeddings. Text's are tuned on screening tables."""
HALVING_BYTES = 13_000
"""So much text of the class halves the embeddings' weight, as the terms learn from it. Tuned."""
USUAL_ROWS = 1_000
"""A random sample, against which scores are measured."""
USUAL_WEIGHT = 100
"""Its unlabeled rows count as so many answers of "no", or a run of "yes" would lift every row."""
FILED_WEIGHT = 1_000
"""A file's labels count as no more answers in the blend, so that answers can outweigh them."""
OTHER_LABELS = 1_000
"""Those from which the other classes are told apart. Their time counts in every round."""


@dataclass(frozen=True)
class Fold:
    members: Sequence[Member]
    taught: Ints
    centre: Floats | float = 0

    @classmethod
    def fit(cls, task: Task, lesson: Lesson) -> Fold:
        members: list[Member] = [text_member(task, lesson)] if task.pool.texts else []
        members += [table_member(lesson)] if task.pool.text_share < 1 else []
        assert lesson.features.rows is not None
        fold = cls(members, lesson.features.rows)
        return replace(fold, centre=fold(lesson.usual).mean(axis=0))

    def __call__(self, features: Features) -> Floats:
        return np.asarray(np.hstack([member(features) for member in self.members]) - self.centre)


@dataclass(frozen=True)
class Ranker:
    sought: int
    class_count: int
    folds: Sequence[Fold]
    sources: Sequence[Guesses]
    blend: Blend
    others: Classifier | None
    """It tells the other classes apart."""

    def __call__(self, features: Features) -> Floats:
        odds = self.blend(self.opinions(features), self.cues(features))
        # Near 1, single precision would round different scores to one probability.
        reach = np.where(odds > 0, 2, 20)
        chances = expit(reach * np.arcsinh(odds / reach))
        shares = np.full((len(features), self.class_count), 1e-3)
        if self.others:
            shares += class_probabilities(self.others, features.dense, self.class_count)
        shares[:, self.sought] = 0
        shares *= ((1 - chances) / shares.sum(axis=1))[:, None]
        shares[:, self.sought] = chances
        return shares.astype(np.float32)

    def opinions(self, features: Features) -> Floats:
        """For each row, the mean over the folds that did not learn from it."""
        rows = _places(features)
        is_new = np.array([~np.isin(rows, fold.taught) for fold in self.folds])
        each = np.array([fold(features) for fold in self.folds])
        return np.asarray(np.einsum("fr,fro->ro", is_new / is_new.sum(axis=0), each))

    def cues(self, features: Features) -> Floats:
        return cues(self.sources, self.sought, _places(features))


def fit_ranker(
    task: Task, known: KnownLabels, left_out: Ints, file: Sequence[Guesses] = ()
) -> Ranker:
    """It learns no label of `left_out`. With `file`, a row's own unverified label counts too."""
    assert task.sought is not None
    pool, rng = task.pool, np.random.default_rng([task.seed, len(known.trusted)])
    seed, is_unlabeled = int(rng.integers(2**31)), np.ones(len(pool), dtype=bool)
    is_unlabeled[known.rows] = False
    answers, filed = (g[~np.isin(g.rows, left_out)] for g in (known.trusted, known.unverified))
    lessons = Lessons.of(task, answers, filed, np.flatnonzero(is_unlabeled), seed)
    usual = pool.features(rng.choice(len(pool), min(len(pool), USUAL_ROWS), replace=False))
    folds = [Fold.fit(task, lesson) for lesson in lessons.folds(task, usual, seed)]
    sources, others = [*known.guesses, *file], _others(task, answers, filed)
    prior = Blend.prior(_prior_weights(pool, int(lessons.is_sought.sum())), sources)
    ranker = Ranker(task.sought, task.class_count, folds, sources, prior, others)
    return replace(
        ranker, blend=_blend(ranker, pool, lessons, usual[is_unlabeled[usual.rows]], len(file))
    )


def held_out_ranker(task: Task, known: KnownLabels) -> RowScorer:
    ranker = fit_ranker(task, known, no_rows())
    return lambda rows: ranker(task.pool.features(rows))


def _blend(ranker: Ranker, pool: Pool, lessons: Lessons, usual: Features, files: int) -> Blend:
    """Fitted to the held-out opinions of the labeled rows."""
    labeled, added = pool.features(lessons.rows), (0, len(usual))
    cued, weights = ranker.cues(labeled), lessons.stands_for.copy()
    # A file's label says nothing of how far the file can be trusted.
    cued[lessons.is_filed, cued.shape[1] - CUES * files :] = 0
    filed = float(weights[lessons.is_filed].sum())
    weights[lessons.is_filed] *= FILED_WEIGHT / max(filed, FILED_WEIGHT)
    return ranker.blend.fitted(
        np.vstack([ranker.opinions(labeled), ranker.opinions(usual)]),
        np.pad(cued, (added, (0, 0))),
        np.pad(lessons.is_sought, added).astype(np.float64),
        np.pad(weights, added, constant_values=USUAL_WEIGHT / USUAL_ROWS),
    )


def _prior_weights(pool: Pool, examples: int) -> Floats:
    share, of_text = pool.text_share, []
    if pool.texts:
        read = examples * pool.texts.distinct.nbytes / len(pool.texts.distinct)
        meanings = EMBEDDINGS / (1 + read / HALVING_BYTES) if pool.is_embedded else TOPICS
        of_text = [share * TERMS, share * meanings]
    of_table = [(1 - share) * TREES, (1 - share) * KERNEL] if share < 1 else []
    return np.array(of_text + of_table)


def _others(task: Task, *groups: LabeledRows) -> Classifier | None:
    kept = [group[group.labels != task.sought] for group in groups]
    if task.class_count == 2 or not any(kept):
        return None
    examples = gather_examples(task, *((each.rows, each.labels) for each in kept))
    return fitted(LogisticRegression(max_iter=30), examples[:OTHER_LABELS])


def _places(features: Features) -> Ints:
    """No fold has learned a row from outside the table, and no source has a guess for it."""
    return np.full(len(features), -1) if features.rows is None else features.rows
