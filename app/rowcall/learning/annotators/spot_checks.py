"""A rule labels its rows unasked, so people see a few of them, drawn at random."""

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.task import Guesses, KnownLabels, LabeledRows

LARGE_SHARE, LARGE_ROWS = 0.01, 10
"""A smaller rule is left to the audit, until an answer contradicts it."""
LEAD = 2
"""How many more answers must agree with a large rule than contradict it."""
ENOUGH = 20
"""Answers that agree. Past those, the contradictions are exceptions that the model has found."""
_STREAM = 4


def spot_checks(known: KnownLabels, may_ask: NDArray[np.bool_], seed: int) -> Ints:
    """They also keep a good rule from being judged by its most doubtful rows alone."""
    if not len(known.by_rule):
        return no_rows()
    label = known.ruled.by_row(len(may_ask))
    is_open = np.zeros_like(may_ask)
    is_open[known.by_rule.rows] = may_ask[known.by_rule.rows]
    turns, found = np.random.default_rng([seed, _STREAM]).random(len(may_ask)), [no_rows()]
    for rule in (each for each in known.guesses if each.is_rule):
        answers = known.trusted[label[known.trusted.rows] == rule.labels[0]]
        if (wanted := _wanted(rule, answers, len(may_ask))) > 0:
            rows = rule.rows[is_open[rule.rows] & (label[rule.rows] == rule.labels)]
            found.append(rows[np.argsort(turns[rows])[:wanted]])
    return np.unique(np.concatenate(found))


def _wanted(rule: Guesses, answers: LabeledRows, table_rows: int) -> int:
    given = answers.labels[rule.find(answers.rows)[0]]
    agreed = int((given == rule.labels[0]).sum())
    contradicted = len(given) - agreed
    is_large = len(rule.rows) >= max(LARGE_ROWS, LARGE_SHARE * table_rows)
    needed = contradicted + LEAD if is_large or contradicted else 0
    return min(min(needed, ENOUGH) - agreed, LEAD + 1)
