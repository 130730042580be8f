"""Lays a sample of the table out in two dimensions."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sklearn.manifold import TSNE

from app.learning.lead import tabpfn_embeddings
from app.learning.method import Answers, Floats, Ints, Task
from app.learning.tabpfn_weights import TabPfnUnavailable
from app.learning.training import gather_examples

SAMPLE_ROWS = 1_200
_OF_EACH_GROUP = 350


@dataclass(frozen=True)
class Layout:
    rows: Ints
    places: Floats
    """Of shape (rows, 2)."""
    space: str
    """What the distances are measured in, in words."""


def lay_out(task: Task, answers: Answers, notable: list[Ints], *, tabpfn_leads: bool) -> Layout:
    """`notable` are further groups of rows that a random sample would show too few of."""
    rows = _sample(task, [answers.rows, *notable])
    features = task.pool.features(rows)
    points, space = features.dense, "the features that the model learns from"
    if tabpfn_leads:
        with suppress(TabPfnUnavailable):
            examples = gather_examples(task, (answers.rows, answers.labels))
            points = tabpfn_embeddings(task, examples, features)
            space = "TabPFN's embeddings. Built with PriorLabs-TabPFN"
    return Layout(rows, _tsne(points, task.seed), space)


def _sample(task: Task, groups: list[Ints]) -> Ints:
    rng, size = np.random.default_rng(task.seed), len(task.pool)
    chosen = np.unique(np.concatenate([rng.permutation(each)[:_OF_EACH_GROUP] for each in groups]))
    drawn = rng.choice(size, min(size, SAMPLE_ROWS), replace=False)
    others = drawn[~np.isin(drawn, chosen)][: SAMPLE_ROWS - len(chosen)]
    return np.sort(np.concatenate([chosen, others]))


def _tsne(points: Floats, seed: int) -> Floats:
    if len(points) < 3:
        return np.eye(len(points), 2)
    # Two columns of faint noise, because t-SNE's start needs two directions that vary.
    noise = np.random.default_rng(seed).normal(scale=1e-4, size=(len(points), 2))
    tsne = TSNE(perplexity=min(30, (len(points) - 1) / 2), max_iter=500, random_state=seed)
    return np.asarray(tsne.fit_transform(np.hstack([points, noise])))
