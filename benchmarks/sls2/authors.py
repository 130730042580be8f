"""SLS2 on the authors' schedule: scikit-learn MLPs, and an epoch after every added row."""

import time

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.sls2.runs import Run
from benchmarks.sls2.tables import BUDGET, Split
from rowcall.domain.method_settings.base import budget_count
from rowcall.learning.arrays import Floats
from rowcall.learning.methods.sls2 import rules
from rowcall.learning.methods.sls2.network import HIDDEN
from rowcall.learning.methods.sls2.stream import stream_order
from rowcall.learning.methods.sls2.training import MEMBERS

MOST_EPOCHS = 1_000


def run_authors_schedule(split: Split, tau: float) -> Run:
    """With the features, the starting labels and the order of the stream that ours gets."""
    began, size, rng = time.process_time(), len(split.truth), np.random.default_rng(split.task.seed)
    inputs = split.task.pool.features(np.arange(size)).dense.astype(np.float64)
    rows, labels, lambdas = split.starting, split.truth.copy(), np.ones(size)
    draws = np.random.RandomState(split.task.seed)
    members = [
        MLPClassifier(HIDDEN, max_iter=MOST_EPOCHS, random_state=draws) for _ in range(MEMBERS)
    ]
    for member, counts in zip(
        members, rules.first_bootstrap(labels[rows], MEMBERS, rng), strict=True
    ):
        sample = rows.repeat(counts.astype(int))
        member.fit(inputs[sample], labels[sample])

    order = stream_order(split.task.seed, np.array([size]))
    budget, own = budget_count(BUDGET, size - len(rows)), []
    prior = rules.PriorFilter([], split.task.class_count)
    for row in order[~np.isin(order, rows)]:
        verdict = rules.judge(_supports(members, inputs[[row]]), tau)
        if verdict.doubtful[0] and budget:
            budget -= 1
        elif not verdict.doubtful[0] and prior.accepts(verdict.labels[0]):
            labels[row] = verdict.labels[0]
            lambdas[row] = rules.self_label_lambdas(verdict.top_support, tau, not budget)[0]
            own.append(row)
        else:
            continue
        prior.add(labels[row])
        rows = np.append(rows, row)
        for member, counts in zip(
            members, rules.online_bagging(lambdas[rows], MEMBERS, rng), strict=True
        ):
            sample = rows.repeat(counts.astype(int))
            member.partial_fit(inputs[sample], labels[sample])
    return Run(
        split.balanced_accuracy(_supports(members, split.test.dense).mean(axis=0)),
        len(rows) - len(split.starting) - len(own),
        len(own),
        int((labels != split.truth).sum()),
        time.process_time() - began,
    )


def _supports(members: list[MLPClassifier], inputs: Floats) -> Floats:
    return np.stack([member.predict_proba(inputs) for member in members])
