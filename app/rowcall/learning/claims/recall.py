"""The claim that people have found nearly all rows of one class. docs/find.md explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rowcall.domain.audit import AuditProgress, Certificate, Outlook, percent_at_least
from rowcall.domain.nouns import AskReason, Standing
from rowcall.learning.annotators.search_slips import LIKELY, WORTH_A_LOOK, slip_chances
from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.audit.betting import BOLD_SHARES
from rowcall.learning.audit.certificate import most_wrong, recall_certificate
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.frozen import Snapshot
from rowcall.learning.audit.outlook import of_the_table
from rowcall.learning.audit.scores import Scores
from rowcall.learning.audit.search_yield import rank_strata
from rowcall.learning.audit.target import Target, recall_of, recall_target
from rowcall.learning.claims import recall_estimates
from rowcall.learning.claims.base import Design, Forecast, Outlooks, Readiness
from rowcall.learning.labeler import Labeler
from rowcall.learning.methods.base import Step
from rowcall.learning.questions import DISTRUSTED, Questions
from rowcall.learning.state import Round

FOLLOW_UP = 20
"""After an audit finds a row, the search goes on beside it until so many answers find no other."""


@dataclass
class RecallClaim:
    now: Round
    labeler: Labeler
    sought: int
    estimates: bool

    def distrusted(self) -> Ints:
        now = self.now
        validate = self.labeler.spec.cross_validate
        now.held_out = now.held_out.refreshed(now.known, validate, self._may_look)
        return self._slips(DISTRUSTED, *now.open_batches)

    def readiness(self, batch: range, step: Step) -> Readiness | None:
        if not self.now.is_estimated(self.estimates):
            return None
        target = self._target_before_audit(batch)
        found = recall_estimates.before_audit(self.now, batch, target, self.sought)
        is_due = found.is_due or step.ended is not None
        # The allowance grows with each find, so skips block nothing while the search goes on.
        return replace(found, is_due=is_due, is_blocked=found.is_blocked and is_due)

    def blank_outlook(self, batch: range) -> Outlook:
        return Outlook(found=len(self.now.known.within(batch).found(self.sought)))

    def questions(self, step: Step) -> Questions:
        now = self.now
        self._note(step)
        split = now.known.standing(Standing.SPLIT)
        slips = self._slips(WORTH_A_LOOK if now.goal.reask else LIKELY, *now.open_batches)
        looks = np.append(split[now.may_ask(*now.open_batches)[split]], slips)
        spare = min(now.queue_size, self.labeler.budget_left(now.known) - len(step.ask))
        return Questions.of(spare, (looks, AskReason.SECOND_LOOK)) + Questions.of(
            len(step.ask), (step.ask, step.reason)
        )

    def design(self, batch: range, step: Step) -> Design:
        now, known, chances = self.now, self.now.known.within(batch), []

        def noted(block: Scores) -> Scores:
            chances.append(block.probabilities[:, self.sought].copy())
            return block

        scores = map(noted, self.labeler.score(step, batch, now.known, now.held_out))
        snapshot = Snapshot.take(scores, known, np.zeros(len(known.unverified), np.uint8))
        rows, target = known.open_rows(len(batch)), self._target_before_audit(batch)
        snapshot.grades[rows] = rank_strata(np.concatenate(chances)[rows])
        draws = len(rows) + len(known.skipped) > target.allowance
        return Design(snapshot, target, BOLD_SHARES, draws)

    def target(self, batch: range, evidence: Evidence) -> Target:
        return self._target(batch, len(evidence.found))

    def is_lost(self, audit: AuditProgress, evidence: Evidence, target: Target) -> bool:
        """A few skips can use up the allowance. They are easier to label than draws to repeat."""
        return evidence.written_off > target.allowance and not audit.is_spent

    def looks(self, batch: range, evidence: Evidence) -> Ints:
        if self.now.is_stopped(batch):
            return no_rows()
        slips = self._slips(WORTH_A_LOOK, batch)
        # Whether a "yes" in the order gets a look was fixed at the freeze.
        is_fixed = np.isin(slips - batch.start, evidence.found)
        is_fixed &= evidence.frozen.places[slips - batch.start] >= 0
        return np.append(evidence.undecided + batch.start, slips[~is_fixed])

    def leads(self, batch: range, evidence: Evidence) -> Ints:
        """Rows that no draw speaks for, since their answer was undone, or else a follow-up."""
        now, places = self.now, evidence.frozen.places
        self.remember(batch, evidence)
        draws = evidence.next_rows(now.queue_size)
        self._note_chances(
            draws + batch.start, evidence.frozen.chances(draws, now.task.class_count)
        )
        rows, searched = evidence.known.open_rows(len(batch)), now.searched(batch)
        if len(evidence.frozen.order) and len(undone := rows[places[rows] < 0]):
            return undone[: now.queue_size] + batch.start
        if self.sought not in searched.labels[places[searched.rows] >= 0][-FOLLOW_UP:]:
            return no_rows()
        self._note(step := self.labeler.step(now.step_request(batch)))
        return step.ask

    def forecast(
        self, batch: range, evidence: Evidence, target: Target, is_proved: bool
    ) -> Forecast:
        if evidence.frozen.is_by_count:
            outlook = recall_estimates.before_audit(self.now, batch, target, self.sought).outlook
            return Forecast(outlook, restart_is_cheaper=False)
        return recall_estimates.in_audit(self.now, batch, evidence, target, is_proved)

    def remember(self, batch: range, evidence: Evidence) -> None:
        """A row that a draw has found gives the search a fresh start."""
        news = np.setdiff1d(evidence.found, self.now.searched(batch).rows)
        self.now.note_search(news[evidence.frozen.places[news] >= 0] + batch.start)

    def certificate(self, batches: Sequence[Evidence], target: Target) -> Certificate:
        return recall_certificate(batches, self.sought)

    def of_the_table(
        self, frozen: Sequence[Evidence], outlooks: Outlooks, proved: Certificate | None
    ) -> Outlook:
        outlook, now = of_the_table(outlooks), self.now
        unanswered = (len(each) - len(now.known.within(each).trusted) for each in now.open_batches)
        missed = sum(unanswered) + (most_wrong(frozen) if frozen else 0)
        outlook.recall_at_least = recall_of(outlook.found or 0, missed)
        if outlook.estimated_missing is not None:
            outlook.estimated_missing = min(outlook.estimated_missing, missed)
        return outlook

    def checking(self, batch: range, evidence: Evidence, target: Target) -> str:
        if evidence.unanswered <= target.allowance or evidence.proves(target.allowance):
            return "Checking some answers once more, before the certificate."
        is_whole = len(batch) == len(self.now.task.pool)
        where = "" if is_whole else f" in rows {batch.start + 1:,} to {batch.stop:,}"
        share = percent_at_least(target.share)
        said = f"Asking about random rows, to prove that {share} of the class is found{where}."
        if len(evidence.known.skipped) > target.allowance:
            said += " That also takes an answer for the rows that were skipped."
        return said

    def statement(self, certificate: Certificate) -> str:
        assert certificate.recall_at_least is not None
        bound, sure = map(percent_at_least, (certificate.recall_at_least, certificate.confidence))
        if not certificate.found and not certificate.missed_at_most:
            return f"No row of the class was found, and with {sure} confidence none is left."
        share = f"at least {bound}" if certificate.missed_at_most else "all"
        return (
            f"Found {certificate.found:,}. That is {share} of the rows that your "
            f"annotators would put in the class, with {sure} confidence."
        )

    @property
    def _may_look(self) -> bool:
        return self.now.goal.second_look or self.now.goal.reask

    def _slips(self, least: float, *batches: range) -> Ints:
        """The answers with at least that chance of being a slip, the likeliest first."""
        if not self._may_look:
            return no_rows()
        rows, chances = slip_chances(self.now.known, self.now.held_out, self.sought)
        return rows[(chances >= least) & self.now.may_ask(*batches)[rows]]

    def _note(self, step: Step) -> None:
        self.now.note_search(step.ask)
        if step.scorer:
            self._note_chances(step.ask, self.labeler.predict(step, step.ask)[1])

    def _note_chances(self, rows: Ints, probabilities: Floats) -> None:
        """They will judge the answers to these rows."""
        if self._may_look:
            self.now.held_out = self.now.held_out.with_asked(rows, probabilities)

    def _target(self, batch: range, found: int) -> Target:
        if self.now.is_stopped(batch):
            return Target(0, len(batch))
        return recall_target(self.now.goal.target_recall, found)

    def _target_before_audit(self, batch: range) -> Target:
        return self._target(batch, len(self.now.known.within(batch).found(self.sought)))
