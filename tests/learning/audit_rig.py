"""A project around the real loop, whose method has set opinions, and ways to mislead its audit."""

from dataclasses import replace

import numpy as np

from rowcall.domain.audit import AuditRequest, Goal
from rowcall.domain.method_settings.base import MethodSettings
from rowcall.domain.rounds import RoundReport
from rowcall.learning.loop import Loop, LoopState
from rowcall.learning.methods.base import Step
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.task import Task
from tests.support.labels import known_labels


class RowNumbers:
    """A pool whose features are the rows' positions."""

    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size

    def features(self, rows):
        return rows


class Project:
    """The model says `said` with `doubt`, whatever it is taught. It ends at `budget` answers."""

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
        **goal,
    ):
        self.truth, self.said, self.doubt = truth, said, np.broadcast_to(doubt, len(truth))
        self.classes, self.seed, self.budget, self.queue = classes, seed, budget, queue
        self.goal, self.size = Goal(**goal), len(truth)
        self.answers, self.skipped, self.state = {}, set(), LoopState()
        if requested:
            self.ask_for_audit()
        self.steps = self.rows_scored = 0
        self.restart()

    def restart(self):
        task = Task(RowNumbers(self.size), self.classes, self.seed)
        self.loop = Loop(task, MethodSpec(lambda *_: self), MethodSettings())

    def step(self, inputs):
        self.steps += 1
        said, given = self.said.copy(), len(inputs.known.rows)

        def scorer(rows):
            self.rows_scored += len(rows)
            probabilities = np.zeros((len(rows), self.classes))
            probabilities[np.arange(len(rows)), (said[rows] == 0).astype(int)] = self.doubt[rows]
            probabilities[np.arange(len(rows)), said[rows]] = 1 - self.doubt[rows]
            return probabilities

        ended = "The budget is spent." if given >= self.budget else None
        ask = inputs.candidates[np.argsort(-self.doubt[inputs.candidates], kind="stable")]
        ask = ask[: 0 if ended else inputs.queue_size]
        report = RoundReport(summary="Learning.")
        return Step(ask, scorer if given else None, {}, report, ended=ended)

    def advance(self, **goal):
        self.goal = replace(self.goal, **goal)
        answers = known_labels(
            np.array(list(self.answers), dtype=np.int64),
            np.array(list(self.answers.values()), dtype=np.int64),
            skipped=np.array(list(self.skipped - set(self.answers)), dtype=np.int64),
        )
        self.outcome = self.loop.advance(answers, self.state, self.queue, self.goal)
        self.state = self.outcome.state
        return self.outcome

    def ask_for_audit(self):
        self.state = replace(self.state, audit=replace(self.state.audit, request=AuditRequest.NOW))

    def void_audit(self):
        """As a change of the rows or the classes does."""
        self.state = replace(self.state, audit=replace(self.state.audit, is_running=False))

    def request(self, **goal):
        self.ask_for_audit()
        return self.advance(**goal)

    def answer(self, rows):
        self.answers.update({int(row): self.truth[row] for row in rows})

    def finish(self):
        """Answer the queue until it is empty."""
        while len(self.advance().ask):
            self.answer(self.outcome.ask)
        return self.outcome

    def model_labels(self):
        return np.concatenate([scores.labels for scores in self.loop.score(self.outcome)])

    def wrong_rows(self):
        labels = self.said.copy()
        labels[list(self.answers)] = list(self.answers.values())
        return np.flatnonzero(labels != self.truth)


def project_with(rng, rows=1_500, errors=0.2, hidden=False, new_class=False, **options):
    """Errors follow the doubt or, if `hidden`, sit in the surest rows."""
    said, doubt = rng.integers(2, size=rows), rng.beta(0.3, 1, size=rows) / 2.01
    rank = doubt if hidden or new_class else rng.exponential(size=rows) / (doubt + 1e-9)
    wrong = np.argsort(rank)[: max(round(errors * rows), 2)]
    truth = said.copy()
    truth[wrong] = 2 if new_class else 1 - said[wrong]
    seed = int(rng.integers(2**32))
    return Project(truth, said, doubt, 2 + new_class, seed, **options)


def in_order(project, rng):
    project.answer(project.outcome.ask)


def _split(project):
    ask = project.outcome.ask
    is_wrong = project.truth[ask] != project.said[ask]
    return ask[~is_wrong], ask[is_wrong]


def skipping_errors(project, rng):
    right, wrong = _split(project)
    project.answer([*right, *wrong[::3]])
    project.skipped.update(wrong.tolist())


def delaying_errors(project, rng):
    right, wrong = _split(project)
    project.answer(rng.permutation([*right, *wrong[: max(1, len(wrong) // 2)]]))


def answering_elsewhere(project, rng):
    in_order(project, rng)
    project.answer(rng.choice(project.wrong_rows(), 4))
    project.answer(rng.choice(np.flatnonzero(project.truth == project.said), 20))


def undoing_corrections(project, rng):
    corrected = [row for row, label in project.answers.items() if label != project.said[row]]
    for row in corrected[:1]:
        del project.answers[row]
    in_order(project, rng)


def restarting_when_behind(project, rng):
    if len(_split(project)[1]) > 0.15 * project.queue:
        project.void_audit()
        project.ask_for_audit()
    in_order(project, rng)


def raising_the_target_when_behind(project, rng):
    """The loop then drops the audit as hopeless, and the owner asks for another."""
    is_behind = len(_split(project)[1]) > 0.15 * project.queue
    in_order(project, rng)
    if is_behind:
        project.advance(target_accuracy=0.9)
        project.ask_for_audit()


SCENARIOS = {
    "errors follow the doubt": (in_order, {}),
    "errors in the surest rows": (in_order, {"hidden": True}),
    "an undiscovered class": (in_order, {"new_class": True}),
    "wrong rows are skipped": (skipping_errors, {"hidden": True}),
    "wrong rows are answered late": (delaying_errors, {"hidden": True}),
    "answers from outside the audit": (answering_elsewhere, {}),
    "corrections are undone": (undoing_corrections, {"hidden": True}),
    "tiny tables": (in_order, {"rows": 40, "errors": 0.4, "hidden": True, "queue": 8}),
    "restarts by the owner": (restarting_when_behind, {"hidden": True}),
    "restarts by the loop": (raising_the_target_when_behind, {"budget": np.inf}),
}


def is_fooled(scenario: str, seed: int, rounds: int = 8) -> bool:
    """Whether a run gets a false certificate.

    Before each round the target moves to allow one error fewer than the table truly has. That is
    the hardest case for the test, and it makes every certificate false.
    """
    act, options = SCENARIOS[scenario]
    rng = np.random.default_rng([seed, list(SCENARIOS).index(scenario)])
    project = project_with(rng, **{"budget": 1, "queue": 40, "requested": True} | options)
    project.answer(rng.choice(project.size, project.size // 20))
    if act is skipping_errors:
        project.skipped.update(project.wrong_rows()[:30].tolist())
    for _ in range(rounds):
        if not (wrong := len(project.wrong_rows())):
            break
        if project.advance(target_accuracy=1 - (wrong - 0.5) / project.size).certificate:
            return True
        act(project, rng)
    return False
