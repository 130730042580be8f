"""The queue while no audit runs: second looks, labels to check, and the method's rows."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.nouns import AskReason, Standing
from rowcall.learning.annotators.slips import likely_slips, looks_to_spare
from rowcall.learning.annotators.spot_checks import spot_checks
from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.audit import unverified
from rowcall.learning.audit.calibration import count_errors
from rowcall.learning.audit.scores import GRADES
from rowcall.learning.methods.base import Step
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.state import Round

DISTRUSTED = 0.5
"""`auto` does not learn from a label that is at least so likely to be wrong."""
ASKED_FIRST = 0.25
"""From this chance on, an unverified label goes ahead of the method's rows, which also teach."""
_TIE_STREAM = 3


@dataclass(frozen=True)
class Questions:
    rows: Ints = field(default_factory=no_rows)
    reasons: list[AskReason] = field(default_factory=list)

    @classmethod
    def of(cls, most: int, *groups: tuple[Ints, AskReason]) -> Questions:
        reasons = [reason for rows, reason in groups for _ in rows[:most]]
        return cls(np.concatenate([rows for rows, _ in groups])[:most], reasons[:most])

    def __add__(self, other: Questions) -> Questions:
        return Questions(np.append(self.rows, other.rows), self.reasons + other.reasons)


class Doubts:
    """What the held-out models make of the labels that may be wrong."""

    def __init__(self, now: Round, method: MethodSpec) -> None:
        self._now, known, goal = now, now.known, now.goal
        self.may_look = goal.reask or (goal.second_look and not method.is_published)
        spare = len(known.answers) if goal.reask else looks_to_spare(known, now.seeks_certificate)
        self._checks_rules = not method.is_published
        self._spare_looks = spare * self.may_look
        is_slipping = len(known.standing(Standing.OVERTURNED)) > 0
        judges = self._spare_looks > 0 and (is_slipping or goal.reask or now.seeks_certificate)
        now.held_out = now.held_out.refreshed(known, method.cross_validate, judges)
        self._doubt = now.held_out.doubt(known.unverified, known)
        self.grades = unverified.grades(self._doubt)
        """Of each unverified label."""

    @cached_property
    def chances(self) -> Floats:
        """That each unverified label is wrong."""
        counts = count_errors(self._now.given, self._now.known.trusted)
        return unverified.error_rates(counts).likely[self.grades]

    def _looks(self, may_ask: NDArray[np.bool_]) -> Ints:
        known = self._now.known
        split = known.standing(Standing.SPLIT)
        slips = likely_slips(known, self._now.held_out, may_ask)[: self._spare_looks]
        return np.append(split[may_ask[split]], slips)

    def distrusted(self) -> Ints:
        may_ask = self._now.may_ask(*self._now.open_batches)
        is_wrong = (self.chances >= DISTRUSTED) & ~np.isnan(self._doubt)
        return np.append(self._now.known.unverified.rows[is_wrong], self._looks(may_ask))

    def has_urgent(self, batch: range) -> bool:
        """Whether any of its unverified labels would be asked first."""
        return len(self._rechecks(self._now.may_ask(batch), ASKED_FIRST)) > 0

    def questions(self, step: Step, budget: int) -> Questions:
        """Unverified labels with little doubt come last, once every other row is queued."""
        now, room = self._now, min(self._now.queue_size, budget)
        may_ask = now.may_ask(*now.open_batches)
        unlabeled = may_ask.sum() - may_ask[now.known.rows].sum()
        places = first = self._rechecks(may_ask, ASKED_FIRST)
        if unlabeled <= len(step.ask) and not step.ended:
            places = np.append(first, np.setdiff1d(self._rechecks(may_ask, 0), first, True))
        rechecks = now.known.unverified[places]
        now.remember(rechecks.rows, rechecks.labels, GRADES + self.grades[places])
        checks = spot_checks(now.known, may_ask & self._checks_rules, now.task.seed)
        fresh = Questions.of(
            room,
            (np.append(checks, rechecks.rows[: len(first)]), AskReason.RECHECK),
            (step.ask[~np.isin(step.ask, checks)], step.reason),
            (rechecks.rows[len(first) :], AskReason.RECHECK),
        )
        # On top, since a look may have to wait for a colleague.
        spare = min(now.queue_size, budget - len(fresh.rows))
        return Questions.of(spare, (self._looks(may_ask), AskReason.SECOND_LOOK)) + fresh

    def _rechecks(self, may_ask: NDArray[np.bool_], least: float) -> Ints:
        """Places among the unverified labels with at least that chance, the most doubted first."""
        rows, seed = self._now.known.unverified.rows, self._now.task.seed
        if not len(places := np.flatnonzero(may_ask[rows] & (self.chances >= least))):
            return places
        # Shuffled, so that ties do not fall to the top of a sorted file.
        ties = np.random.default_rng([seed, _TIE_STREAM]).random(len(may_ask))[rows[places]]
        doubt = np.nan_to_num(self._doubt[places], nan=unverified.UNJUDGED) + 1e-6 * ties
        return places[np.argsort(-doubt)[: self._now.queue_size]]
