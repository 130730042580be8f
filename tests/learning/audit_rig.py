"""A project around the real loop, whose method has set opinions."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from rowcall.domain.audit import AuditRequest, Goal
from rowcall.domain.looks import agreed, standing_of
from rowcall.domain.method_settings.base import MethodSettings
from rowcall.domain.nouns import AskReason, Standing
from rowcall.domain.rounds import RoundReport
from rowcall.learning.loop import Loop, LoopState
from rowcall.learning.methods.base import Step
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.task import LabeledRows, Task
from tests.support.labels import guesses_of, known_labels


class RowNumbers:
    """A pool whose features are the rows' positions."""

    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size

    def features(self, rows):
        return rows


class Project:
    """The model says `said` with `doubt`, or a row's guess. It ends at `budget` answers."""

    def __init__(
        self,
        truth,
        said,
        doubt,
        classes=2,
        seed=0,
        budget=np.inf,
        queue=20,
        requested=False,
        slips=0,
        sought=None,
        **goal,
    ):
        self.truth, self.said, self.doubt = truth, said, np.broadcast_to(doubt, len(truth))
        self.classes, self.seed, self.budget, self.queue = classes, seed, budget, queue
        self.goal, self.size, self.sought = Goal(**goal), len(truth), sought
        rng, shape = np.random.default_rng(seed), (3, len(truth))
        self.opinions = (
            truth + (rng.random(shape) < slips) * rng.integers(1, classes, shape)
        ) % classes
        self.answers, self.looks, self.from_file, self.outdated = {}, {}, {}, set()
        self.skipped, self.state, self.outcome = set(), LoopState(), None
        self.rules, self.suggestions = [], {}
        if requested:
            self.ask_for_audit()
        self.steps = self.rows_scored = 0
        self.restart()

    def restart(self):
        task = Task(RowNumbers(self.size), self.classes, self.seed, self.sought)
        method = MethodSpec(lambda *_: self, cross_validate=lambda *_: self.scorer(self.said))
        self.loop = Loop(task, method, MethodSettings())

    def resize(self, size):
        """As an append does."""
        self.size = size
        self.restart()

    def scorer(self, said):
        def score(rows):
            self.rows_scored += len(rows)
            probabilities = np.zeros((len(rows), self.classes))
            probabilities[np.arange(len(rows)), (said[rows] == 0).astype(int)] = self.doubt[rows]
            probabilities[np.arange(len(rows)), said[rows]] = 1 - self.doubt[rows]
            return probabilities

        return score

    def step(self, inputs):
        self.steps += 1
        ended = "The budget is spent." if len(inputs.known.answers) >= self.budget else None
        ask = inputs.candidates[np.argsort(-self.doubt[inputs.candidates], kind="stable")]
        ask = ask[: 0 if ended else inputs.queue_size]
        said = self.said.copy()
        for source in inputs.known.guesses:
            said[source.rows] = source.labels
        scorer = self.scorer(said) if len(inputs.known.rows) else None
        return Step(ask, scorer, {}, RoundReport(summary="Learning."), ended=ended)

    def known(self):
        from_file = {row: each for row, each in self.from_file.items() if row not in self.answers}
        given = from_file | self.answers
        skipped = list(self.skipped - set(self.answers))
        standings = defaultdict(list)
        for row in self.answers:
            looks = self.looks.get(row, [0])
            standing = standing_of(looks, len(looks) > 1)
            standings[Standing.UNVERIFIED if row in self.outdated else standing].append(row)
        known = known_labels(list(given), list(given.values()), len(from_file), skipped)
        rules = [guesses_of(rows, label, is_rule=True) for rows, label in self.rules]
        ruled = self.ruled()
        return replace(
            known,
            standings={each: np.array(rows) for each, rows in standings.items()},
            guesses=[*rules, *self.suggestions.values()],
            ruled=LabeledRows(*(np.array(list(each), int) for each in (ruled, ruled.values()))),
        )

    def ruled(self):
        return {int(row): label for rows, label in self.rules for row in rows}

    def advance(self, **goal):
        self.goal = replace(self.goal, **goal)
        self.outcome = self.loop.advance(self.known(), self.state, self.queue, self.goal)
        self.state = self.outcome.state
        return self.outcome

    def ask_for_audit(self):
        self.state = replace(self.state, request=AuditRequest.NOW)

    def void_audit(self):
        """As a change of the classes does."""
        ended = tuple(replace(each, is_running=False) for each in self.state.audits)
        self.state = replace(self.state, audits=ended)

    def request(self, **goal):
        self.ask_for_audit()
        return self.advance(**goal)

    def asked_for(self, reason):
        asked = zip(self.outcome.ask, self.outcome.reasons, strict=True) if self.outcome else []
        return [int(row) for row, why in asked if why == reason]

    def answer(self, rows):
        looks = set(self.asked_for(AskReason.SECOND_LOOK)) & set(self.answers)
        for row in map(int, rows):
            earlier = self.looks.get(row, [self.answers.get(row)]) if row in looks else []
            self.looks[row] = [*earlier, self.opinions[len(earlier), row]]
            self.answers[row] = agreed(self.looks[row])
            self.outdated.discard(row)

    def finish(self):
        """Answer the queue until it is empty."""
        while len(self.advance().ask):
            self.answer(self.outcome.ask)
        return self.outcome

    def frozen(self):
        return self.outcome.round.frozen(self.state.audits[-1])

    def model_labels(self):
        return np.concatenate([scores.labels for scores in self.loop.score(self.outcome)])

    def labels(self):
        labels = self.model_labels() if self.suggestions else self.said[: self.size].copy()
        given = self.ruled() | self.from_file | self.answers
        labels[list(given)] = list(given.values())
        return labels

    def wrong_rows(self):
        """An answer counts as right, as it does for a certificate."""
        wrong = np.flatnonzero(self.labels() != self.truth[: self.size])
        return np.setdiff1d(wrong, list(set(self.answers) - self.outdated))


def project_with(rng, rows=1_500, errors=0.2, hidden=False, new_class=False, **options):
    """Errors follow the doubt or, if `hidden`, sit in the surest rows."""
    said, doubt = rng.integers(2, size=rows), rng.beta(0.3, 1, size=rows) / 2.01
    rank = doubt if hidden or new_class else rng.exponential(size=rows) / (doubt + 1e-9)
    wrong = np.argsort(rank)[: max(round(errors * rows), 2)]
    truth = said.copy()
    truth[wrong] = 2 if new_class else 1 - said[wrong]
    seed = int(rng.integers(2**32))
    return Project(truth, said, doubt, 2 + new_class, seed, **options)
