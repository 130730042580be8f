"""How many of a batch's labels are wrong, and what its certificate would cost. Never a proof."""

from fractions import Fraction

import numpy as np

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.audit import unverified
from rowcall.learning.audit.batches import next_attempt
from rowcall.learning.audit.calibration import ErrorCounts, count_errors
from rowcall.learning.audit.evidence import SKIPPED, Evidence
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.outlook import outlook_for, says_enough
from rowcall.learning.audit.posterior import Signs, model_rates
from rowcall.learning.audit.prospects import Prospects
from rowcall.learning.audit.ranges import Range
from rowcall.learning.audit.readiness import Estimate, Grader, Sample
from rowcall.learning.audit.scores import GRADES, IS_OF_THE_MODEL, per_grade
from rowcall.learning.audit.target import Target, target_for
from rowcall.learning.claims.base import Forecast
from rowcall.learning.questions import Doubts
from rowcall.learning.state import Round


def before_audit(
    now: Round, batch: range, doubts: Doubts, sample: Sample, grade: Grader
) -> Estimate:
    wanted, known, is_open = now.goal.target_accuracy, now.known, now.may_ask(batch)
    given = per_grade(doubts.grades[is_open[known.unverified.rows]])
    is_open[known.rows] = False
    sizes, counts = sample.tally(grade, is_open, wanted is None and now.seeks_certificate)
    own = known.within(batch)
    sizes += np.bincount(own.labels, minlength=len(sizes))
    sizes[sizes.argmax()] += len(batch) - sizes.sum()  # The skipped rows.
    target = target_for(wanted, len(batch), Fraction(*minority_with(now, sizes).tolist()))
    of_model, of_given = _records(now)
    rates = model_rates(Signs(counts, sizes, _examples(now)), of_model)
    unasked = Unasked(
        np.append(counts, given),
        rates.joined(unverified.error_rates(of_given)),
        target.allowance - len(own.skipped),
        IS_OF_THE_MODEL,
    )
    labels = len(known.rows), len(known.trusted)
    attempt = next_attempt(now.audits.values(), batch)
    return Estimate(len(batch), target, unasked, *labels, of_model, of_given, attempt)


def in_audit(
    now: Round, batch: range, evidence: Evidence, target: Target, is_proved: bool
) -> Forecast:
    frozen, answers = evidence.frozen, evidence.given[evidence.given != SKIPPED]
    of_model, of_given = _records(now, without=evidence.drawn.astype(np.int64) + batch.start)
    model_draws, given_draws = evidence.error_counts()
    examples = _examples(now) - np.bincount(answers, minlength=now.task.class_count)
    signs = Signs(frozen.grade_counts[:GRADES], frozen.label_counts, examples)
    rates = model_rates(signs, of_model, model_draws)
    rates = rates.joined(unverified.error_rates(of_given + given_draws))
    unasked, capital = evidence.unasked(rates, target.allowance), evidence.capital(target.allowance)
    prospects = Prospects(
        unasked,
        frozen.grade_weights,
        capital,
        len(evidence.draws),
        evidence.attempt,
        len(now.known.rows),
    )
    record = of_model + of_given + model_draws + given_draws
    is_known = is_proved or says_enough(len(batch), unasked, len(now.known.trusted), record)
    left = Range(0, 0, 0) if is_proved else prospects.answers_left
    outlook = outlook_for(len(batch), target, unasked, left, is_known)
    outlook.audited_rows = evidence.audited_rows
    return Forecast(outlook, not is_proved and prospects.restart_is_cheaper)


def minority_with(now: Round, sizes: Floats | Ints) -> Ints:
    """See `Frozen.minority`. `sizes` are those of a batch's classes, which join the frozen ones."""
    for frozen in filter(None, map(now.frozen, now.running)):
        sizes = sizes + frozen.label_counts
    return np.round([sizes.sum() - sizes.max(), sizes.sum()]).astype(np.int64)


def _records(now: Round, without: Ints | None = None) -> tuple[ErrorCounts, ErrorCounts]:
    """How the model's labels, and the unverified ones, have fared against answers."""
    answers = now.known.trusted
    if without is not None:
        answers = answers[~np.isin(answers.rows, without)]
    return count_errors(now.guesses, answers), count_errors(now.given, answers)


def _examples(now: Round) -> Ints:
    return np.bincount(now.known.labels, minlength=now.task.class_count)
