"""One round of `auto`: fit the members, weigh them, and choose the rows to ask about."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rowcall.domain.method_settings.auto import AutoSettings
from rowcall.domain.nouns import AskReason
from rowcall.domain.rounds import ModelScore, RoundReport
from rowcall.learning.arrays import Ints, SavedState, no_rows
from rowcall.learning.methods.auto.advice import Adviser
from rowcall.learning.methods.auto.committee import Committee
from rowcall.learning.methods.auto.label_model import LabelModel
from rowcall.learning.methods.auto.lineup import CORRECTIONS, Lineup
from rowcall.learning.methods.auto.querying import is_searching, next_rows
from rowcall.learning.methods.auto.text_members import NameScorer
from rowcall.learning.methods.auto.training_set import TrainingSet
from rowcall.learning.methods.auto.unlabeled import UnlabeledSample
from rowcall.learning.methods.auto.weighting import MemberScores, ValidationSet
from rowcall.learning.methods.base import Step, StepInput
from rowcall.learning.methods.budget import BUDGET_SPENT, budget_left, collecting
from rowcall.learning.models.model import Scorer
from rowcall.learning.models.training import margins
from rowcall.learning.task import KnownLabels, Task

HOLDOUT_LABELS = 60
"""With fewer, held-out rows say less about the members than their prior weights do."""
HOLDOUT_SHARE = 4
"""One in so many is held out. More would leave members unlike the final ones."""
RULE_EXAMPLES = 5
"""The members learn from so many of a rule's rows. All of them would drown the answers."""


class Auto:
    def __init__(self, task: Task, settings: AutoSettings) -> None:
        self._task = task
        self._settings = settings
        self._unlabeled = UnlabeledSample(task)
        self._lineup = Lineup.of(task.pool, settings.tabpfn)
        self._adviser = Adviser(self._unlabeled, self._lineup)

    def step(self, inputs: StepInput) -> Step:
        known, left = inputs.known, budget_left(self._task, self._settings, inputs.known)
        count = min(inputs.queue_size, left, len(inputs.candidates))
        ended = None if left else BUDGET_SPENT
        if not len(known.rows):
            return replace(self._before_answers(inputs, count), ended=ended)
        believed = self._without(known, inputs.distrusted)
        scores = self._member_scores(inputs.state, believed)
        validation = scores.validation_set(believed)
        judges = validation.with_unscored(believed.trusted) if known.guesses else validation
        weights, advice = self._adviser.weigh(known.guesses, judges)
        training = self._training_set(believed, advice.model if advice else None)
        committee = Committee.fit(self._lineup, training, weights, advice)
        is_starting = len(known.rows) < self._settings.starting_labels
        ask = self._ask(inputs, training, committee, count)
        scores = scores.updated(ask, committee.member_scores(self._task.pool.features(ask)), known)
        return Step(
            ask=ask,
            scorer=committee,
            state=scores.save(),
            report=self._report(len(known.rows), training, committee, validation),
            reason=AskReason.START if is_starting else AskReason.DOUBT,
            ended=ended,
        )

    def _before_answers(self, inputs: StepInput, count: int) -> Step:
        summary, scorer = collecting(0, self._settings.starting_labels), self._first_scorer(inputs)
        if isinstance(scorer, NameScorer):
            summary += " So far the model's labels are only a guess from the class names."
        elif scorer:
            summary += " So far the labels follow the suggestions, which nobody has checked."
        report = RoundReport(summary=summary, text_reading=self._task.pool.text_reading)
        return Step(self._cover(inputs, count), scorer, {}, report, AskReason.START)

    def _first_scorer(self, inputs: StepInput) -> Scorer | None:
        known, class_count = inputs.known, self._task.class_count
        unjudged = self._member_scores({}, known).validation_set(known)
        advice = self._adviser.weigh(known.guesses, unjudged)[1]
        if advice and advice.student:
            classes = np.union1d(advice.student.committee.classes, advice.model.class_of)
            return Committee([], np.empty(0), classes, no_rows(), class_count, 0, advice)
        # Without embeddings, a name may share no more than a few letters with its rows.
        guess = self._unlabeled.texts.guess if self._task.pool.is_embedded else None
        return NameScorer(guess) if guess else None

    def _training_set(self, known: KnownLabels, guesses: LabelModel | None) -> TrainingSet:
        rng = np.random.default_rng(self._task.seed)
        is_example = np.zeros(len(self._task.pool), dtype=bool)
        for rule in (each for each in known.guesses if each.is_rule):
            is_example[rng.choice(rule.rows, RULE_EXAMPLES)] = True
        groups = known.trusted, known.unverified, known.by_rule.among(is_example)
        return TrainingSet.of(self._unlabeled, groups, guesses)

    def _without(self, known: KnownLabels, rows: Ints) -> KnownLabels:
        """Unless that leaves nothing to learn from."""
        is_kept = np.ones(len(self._task.pool), dtype=bool)
        is_kept[rows] = False
        return known.among(is_kept) if len(rows) < len(known.rows) else known

    def _member_scores(self, state: SavedState, known: KnownLabels) -> MemberScores:
        """Labels that never passed through the queue, as in an import, are held out instead."""
        task = self._task
        basis = np.array([len(self._lineup.specs), task.class_count, task.pool.is_embedded])
        scores = MemberScores.load(state, basis)
        count = min(len(known.rows) // HOLDOUT_SHARE, scores.room)
        if len(known.rows) < HOLDOUT_LABELS or 2 * len(scores.past.checked(known)[0]) >= count:
            return scores
        rows = np.random.default_rng(task.seed).permutation(known.rows)[:count]
        guesses = LabelModel.prior(known.guesses, task.class_count)
        training = self._training_set(self._without(known, rows), guesses)
        committee = Committee.fit(self._lineup, training)
        return scores.updated(rows, committee.member_scores(task.pool.features(rows)), known)

    def _ask(
        self, inputs: StepInput, training: TrainingSet, committee: Committee, count: int
    ) -> Ints:
        answered = len(inputs.known.rows)
        if answered < self._settings.starting_labels or not count:
            return self._cover(inputs, count)
        # Shuffled, so that ties do not fall to the top of a sorted file.
        rng = np.random.default_rng([self._task.seed, answered])
        ruled = inputs.known.ruled.by_row(len(self._task.pool))
        candidates = _ruled_last(rng.permutation(inputs.candidates), ruled)
        rows, by_rule = self._task.pool.features(candidates), ruled[candidates]
        probabilities = committee(rows)
        # However sure the committee is, a row keeps its rule's label until a person answers.
        is_disputed = (by_rule >= 0) & (by_rule != probabilities.argmax(axis=1))
        doubt = np.maximum(1 - margins(probabilities), is_disputed)
        return candidates[next_rows(training, rows, doubt, answered, count)]

    def _cover(self, inputs: StepInput, count: int) -> Ints:
        """Typical rows, then random ones, in one order for the whole start."""
        closed = np.append(inputs.known.rows, inputs.known.skipped)
        others = np.random.default_rng(self._task.seed).permutation(inputs.candidates)
        order = pd.unique(np.append(self._unlabeled.typical_rows, others))
        ruled = inputs.known.ruled.by_row(len(self._task.pool))
        return _ruled_last(order[~np.isin(order, closed)], ruled)[:count]

    def _report(
        self, answered: int, training: TrainingSet, committee: Committee, validation: ValidationSet
    ) -> RoundReport:
        models = [
            ModelScore(
                name=spec.name,
                score=None if spec is CORRECTIONS else validation.accuracy(place),
                selected=bool(weight),
            )
            for place, (spec, weight) in enumerate(
                zip(self._lineup.specs, committee.weights, strict=True)
            )
            if committee.members[place]
        ]
        summary = self._summary(answered, training)
        return RoundReport(
            summary=" ".join([summary, *committee.notes]),
            models=models,
            text_reading=self._task.pool.text_reading,
        )

    def _summary(self, answered: int, training: TrainingSet) -> str:
        if answered < self._settings.starting_labels:
            return collecting(answered, self._settings.starting_labels)
        unseen = self._task.class_count - len(training.classes)
        if not is_searching(training, answered):
            return "Asking about the rows that the models are least sure of."
        classes = "1 class that has" if unseen == 1 else f"{unseen} classes that have"
        return f"Asking about unsure rows, and searching for {classes} no example yet."


def _ruled_last(rows: Ints, ruled: Ints) -> Ints:
    return rows[np.argsort(ruled[rows] >= 0, kind="stable")]
