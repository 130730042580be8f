"""What today's answers prove about the frozen labels. Its cost does not grow with the table."""

import math
from bisect import bisect_left
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.nouns import Standing
from rowcall.learning.arrays import Ints
from rowcall.learning.audit.betting import RISK, Draws, threshold
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.forecast import Capital, Unasked
from rowcall.learning.audit.frozen import Frozen
from rowcall.learning.audit.ranges import ErrorRates
from rowcall.learning.audit.scores import IS_OF_THE_MODEL, per_stratum
from rowcall.learning.task import KnownLabels, LabeledRows

SKIPPED = -1


class Evidence:
    """Of one batch, with rows counted from its first."""

    def __init__(self, frozen: Frozen, known: KnownLabels, attempt: int) -> None:
        self.frozen, self.known, self.attempt = frozen, known, attempt
        trusted = known.trusted
        inside = trusted[frozen.places[trusted.rows] >= 0]
        skipped = np.setdiff1d(known.skipped[frozen.places[known.skipped] >= 0], inside.rows)
        self.has_draws = bool(len(inside) or len(skipped))
        self.unanswered = len(frozen.places) - len(trusted)
        # No draw speaks for a row outside the order, so without an answer it counts as wrong.
        self._uncovered = len(frozen.places) - len(frozen.order) - (len(trusted) - len(inside))
        self.written_off = self._uncovered + len(skipped)

        is_wrong = frozen.is_error(inside, known)
        is_unconfirmed = np.isin(inside.rows, known.standing(Standing.SINGLE, Standing.SPLIT))
        awaits_look = is_wrong & is_unconfirmed & frozen.is_sure[frozen.grades[inside.rows]]
        rows, labels = inside.rows[~awaits_look], inside.labels[~awaits_look]
        self.corrected = int((is_wrong & ~awaits_look).sum())
        self.unconfirmed = np.sort(frozen.places[inside.rows[awaits_look]])
        """The places of the rows that await a look."""

        places = frozen.places[np.append(rows, skipped)]
        by_place = np.argsort(places)
        self._settled = places[by_place]
        length = int((self._settled == np.arange(len(places))).sum())
        self.given: Ints = np.append(labels, np.full(len(skipped), SKIPPED))[by_place[:length]]
        """The answer to each draw."""
        self.drawn = frozen.order[:length]
        answers = LabeledRows(self.drawn.astype(np.int64), self.given)
        self.draws = Draws(
            wrong=frozen.is_error(answers, known) | (self.given == SKIPPED),
            weights=frozen.grade_weights[frozen.grades[self.drawn]],
            total_weight=float(frozen.grade_counts @ frozen.grade_weights),
            shares=frozen.stake_shares,
        )

    @property
    def audited_rows(self) -> int:
        return int((self.given != SKIPPED).sum())

    @cached_property
    def found(self) -> Ints:
        """In an audit of recall: the rows of the class that await no look."""
        rows = self.known.found(self.frozen.sought.item())
        return rows[~np.isin(self.frozen.places[rows], self.unconfirmed)]

    @property
    def undecided(self) -> Ints:
        """The rows that await a look after a split, or by the rule that was fixed at the freeze."""
        return np.union1d(self.known.standing(Standing.SPLIT), self.frozen.order[self.unconfirmed])

    def proves(self, allowance: int) -> bool:
        """Whether the draws show that at most `allowance` of the table's labels are wrong."""
        return allowance >= self.written_off and self.draws.refute(
            self._errors_past(allowance), self.attempt
        )

    def log_surprise(self, wrong: int) -> float:
        """-log p for "at least so many labels are wrong", over all the audits of these rows."""
        if wrong <= self.written_off:
            return 0
        best = self.draws.best_log_capital(self._errors_past(wrong - 1))
        return max(best - threshold(self.attempt) - math.log(RISK), 0)

    def most_wrong(self, allowance: int) -> int:
        """The least bound that holds, given that `allowance` does. All hold at the same risk."""
        return bisect_left(range(min(allowance, self.unanswered)), True, key=self.proves)

    @property
    def is_relabeled(self) -> bool:
        """Whether a file or a rule gives a row in the order another label than its frozen one."""
        if len(self.frozen.sought):  # Recall does not rest on those labels.
            return False
        given = LabeledRows.joined([self.known.unverified, self.known.by_rule])
        is_other = given.labels != self.frozen.labels[given.rows]
        return bool((is_other & (self.frozen.places[given.rows] >= 0)).any())

    def contradicts(self, earlier: Ints) -> bool:
        """Whether an answer among these earlier draws has changed or gone."""
        now = self.given[: len(earlier)]
        return len(now) < len(earlier) or bool(((now != earlier) & (earlier != SKIPPED)).any())

    def next_rows(self, count: int) -> Ints:
        """So many without an answer, and on top the looks, which may have to wait for someone."""
        answered = np.append(self._settled, self.unconfirmed)
        places = np.arange(min(len(answered) + count, len(self.frozen.order)))
        fresh = np.setdiff1d(places, answered)[:count]
        end = fresh[-1] if len(fresh) == count else len(self.frozen.order)
        looks = self.unconfirmed[self.unconfirmed < end][:count]
        return self.frozen.order[np.union1d(looks, fresh)].astype(np.int64)

    def predictions(self) -> tuple[Ints, Ints, NDArray[np.uint8]]:
        """The drawn rows, with their frozen labels and strata."""
        rows = self.drawn.astype(np.int64)
        return rows, self.frozen.labels[rows].astype(np.int64), self.frozen.grades[rows]

    def error_counts(self) -> tuple[ErrorCounts, ErrorCounts]:
        """Of the model's labels, and of unverified ones."""
        answered = self.given != SKIPPED
        strata = self.frozen.grades[self.drawn[answered]]
        checked, wrong = (
            np.split(per_stratum(each), 2) for each in (strata, strata[self.draws.wrong[answered]])
        )
        return ErrorCounts(checked[0], wrong[0]), ErrorCounts(checked[1], wrong[1])

    def unasked(self, error_rates: ErrorRates, allowance: int) -> Unasked:
        settled = per_stratum(self.frozen.grades[self.frozen.order[self._settled]])
        counts = self.frozen.grade_counts - settled
        return Unasked(counts, error_rates, allowance - self.written_off, IS_OF_THE_MODEL)

    def capital(self, allowance: int) -> Capital:
        return Capital.of(self.draws, self._errors_past(allowance))

    def _errors_past(self, allowance: int) -> int:
        """The fewest errors in the order at the freeze that would leave too many today."""
        return allowance + 1 + self.corrected - self._uncovered
