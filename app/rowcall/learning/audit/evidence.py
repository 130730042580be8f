"""What today's answers prove about the frozen labels. Its cost does not grow with the table."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Ints
from rowcall.learning.audit.betting import Draws
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.forecast import Capital, Unasked
from rowcall.learning.audit.frozen import Frozen
from rowcall.learning.audit.ranges import ErrorRates
from rowcall.learning.audit.scores import per_grade
from rowcall.learning.task import KnownLabels

SKIPPED = -1


class Evidence:
    def __init__(self, frozen: Frozen, known: KnownLabels, audit: int) -> None:
        self.frozen, self.known, self.audit = frozen, known, audit
        inside = frozen.places[known.rows] >= 0
        rows, labels = known.rows[inside], known.labels[inside]
        skipped = np.setdiff1d(known.skipped[frozen.places[known.skipped] >= 0], rows)
        self.unanswered = len(frozen.places) - len(known.rows)
        self.corrected = int((labels != frozen.labels[rows]).sum())
        # No draw speaks for a row outside the order, so without an answer it counts as wrong.
        self._uncovered = len(frozen.places) - len(frozen.order) - int((~inside).sum())
        self.written_off = self._uncovered + len(skipped)

        places = frozen.places[np.append(rows, skipped)]
        by_place = np.argsort(places)
        self._settled = places[by_place]
        length = int((self._settled == np.arange(len(places))).sum())
        self.given: Ints = np.append(labels, np.full(len(skipped), SKIPPED))[by_place[:length]]
        """The answer to each draw."""
        self._drawn = frozen.order[:length]
        self.draws = Draws(
            wrong=self.given != frozen.labels[self._drawn],
            weights=frozen.grade_weights[frozen.grades[self._drawn]],
            total_weight=float(frozen.grade_counts @ frozen.grade_weights),
            shares=frozen.stake_shares,
        )

    @property
    def audited_rows(self) -> int:
        return int((self.given != SKIPPED).sum())

    def proves(self, allowance: int) -> bool:
        """Whether the draws show that at most `allowance` of the table's labels are wrong."""
        return allowance >= self.written_off and self.draws.refute(
            self._errors_past(allowance), self.audit
        )

    def most_wrong(self, allowance: int) -> int:
        """The least bound that holds, given that `allowance` does. All hold at the same risk."""
        return bisect_left(range(min(allowance, self.unanswered)), True, key=self.proves)

    def contradicts(self, earlier: Ints) -> bool:
        """Whether an answer among these earlier draws has changed or gone."""
        now = self.given[: len(earlier)]
        return len(now) < len(earlier) or bool(((now != earlier) & (earlier != SKIPPED)).any())

    def next_rows(self, count: int) -> Ints:
        places = np.arange(min(len(self._settled) + count, len(self.frozen.order)))
        return self.frozen.order[np.setdiff1d(places, self._settled)[:count]].astype(np.int64)

    def predictions(self) -> tuple[Ints, Ints, NDArray[np.uint8]]:
        """The drawn rows, with their frozen labels and grades."""
        rows = self._drawn.astype(np.int64)
        return rows, self.frozen.labels[rows].astype(np.int64), self.frozen.grades[rows]

    def error_counts(self) -> ErrorCounts:
        answered = self.given != SKIPPED
        graded = self.frozen.grades[self._drawn[answered]]
        return ErrorCounts(per_grade(graded), per_grade(graded[self.draws.wrong[answered]]))

    def unasked(self, error_rates: ErrorRates, allowance: int) -> Unasked:
        settled = per_grade(self.frozen.grades[self.frozen.order[self._settled]])
        counts = self.frozen.grade_counts - settled
        return Unasked(counts, error_rates, allowance - self.written_off)

    def capital(self, allowance: int) -> Capital:
        return Capital.of(self.draws, self._errors_past(allowance))

    def _errors_past(self, allowance: int) -> int:
        """The fewest errors in the order at the freeze that would leave too many today."""
        return allowance + 1 + self.corrected - self._uncovered
