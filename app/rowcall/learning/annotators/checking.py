"""For an owner's review: checks labels against each other, and against a model."""

from dataclasses import dataclass

import numpy as np

from rowcall.learning.annotators.consensus import Votes, combine
from rowcall.learning.annotators.held_out import DOUBT, can_judge, log_odds_against
from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.models.cross_validation import FEWEST_LABELS, CrossValidation, in_blocks
from rowcall.learning.models.top_classes import top_classes
from rowcall.learning.task import KnownLabels, Task


@dataclass(frozen=True)
class Findings:
    combined_rows: Ints
    combined_labels: Ints
    doubted_rows: Ints
    """The likeliest to be wrong first."""
    doubted_labels: Ints
    suggested: Ints
    confidence: Floats


def is_check_due(labels: int, labels_at_last_check: int) -> bool:
    return labels >= max(50, 1.25 * labels_at_last_check)


def check_answers(task: Task, known: KnownLabels, votes: Votes) -> Findings:
    shared, count = np.unique(votes.rows), len(known.rows)
    view = np.full((len(shared), task.class_count), 1 / task.class_count)
    doubt, confidence, suggested = np.zeros(count), np.zeros(count), np.zeros(count, np.int64)
    if count >= FEWEST_LABELS:
        model = CrossValidation(task, known)
        # Softened, so that the model breaks ties but does not outvote people.
        view = 0.8 * model(shared) + 0.2 * view
        for block, probabilities in in_blocks(model, known.rows):
            doubt[block] = log_odds_against(known.labels[block], *top_classes(probabilities), task)
            suggested[block], confidence[block] = probabilities.argmax(1), probabilities.max(1)
    doubted = np.flatnonzero((doubt >= DOUBT) & can_judge(known, known.labels))
    doubted = doubted[np.argsort(-doubt[doubted], kind="stable")]
    return Findings(
        shared,
        combine(votes, view) if len(shared) else no_rows(),
        known.rows[doubted],
        known.labels[doubted],
        suggested[doubted],
        confidence[doubted],
    )
