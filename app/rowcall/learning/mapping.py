"""Lays a sample of the table out in two dimensions."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sklearn.manifold import TSNE

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.models.lead import most_embedded_rows, tabpfn_embeddings
from rowcall.learning.models.tabpfn_weights import TabPfnUnavailable
from rowcall.learning.models.training import gather_examples
from rowcall.learning.task import KnownLabels, Task

SAMPLE_ROWS = 1_200
_FEWEST_ROWS = 200
_GROUP_SHARE = 7 / 24


@dataclass(frozen=True)
class Layout:
    rows: Ints
    places: Floats
    """Of shape (rows, 2)."""
    space: str
    """What the distances are measured in, in words."""


def lay_out(task: Task, known: KnownLabels, notable: list[Ints], *, tabpfn_leads: bool) -> Layout:
    """`notable` are further groups of rows that a random sample would show too few of."""
    groups = [known.rows, *notable]
    if tabpfn_leads:
        with suppress(TabPfnUnavailable):
            return _by_tabpfn(task, known, groups)
    rows = _sample(task, groups, SAMPLE_ROWS)
    places = _tsne(task.pool.features(rows).dense, task.seed)
    return Layout(rows, places, "the features that the model learns from")


def _by_tabpfn(task: Task, known: KnownLabels, groups: list[Ints]) -> Layout:
    examples = gather_examples(task, (known.rows, known.labels))
    most = most_embedded_rows(examples)
    if most < min(_FEWEST_ROWS, len(task.pool)):
        raise TabPfnUnavailable("TabPFN is too slow to embed enough rows of this width.")
    rows = _sample(task, groups, min(SAMPLE_ROWS, most))
    places = _tsne(tabpfn_embeddings(task, examples, task.pool.features(rows)), task.seed)
    return Layout(rows, places, "TabPFN's embeddings. Built with PriorLabs-TabPFN")


def _sample(task: Task, groups: list[Ints], count: int) -> Ints:
    rng, size = np.random.default_rng(task.seed), len(task.pool)
    of_each = round(count * _GROUP_SHARE)
    chosen = np.unique(np.concatenate([rng.permutation(each)[:of_each] for each in groups]))
    drawn = rng.choice(size, min(size, count), replace=False)
    others = drawn[~np.isin(drawn, chosen)][: count - len(chosen)]
    return np.sort(np.concatenate([chosen, others]))


def _tsne(points: Floats, seed: int) -> Floats:
    if len(points) < 3:
        return np.eye(len(points), 2)
    # Two columns of faint noise, because t-SNE's start needs two directions that vary.
    noise = np.random.default_rng(seed).normal(scale=1e-4, size=(len(points), 2))
    tsne = TSNE(perplexity=min(30, (len(points) - 1) / 2), max_iter=500, random_state=seed)
    return np.asarray(tsne.fit_transform(np.hstack([points, noise])))
