"""Guesses as a part of the committee: a row's own and, for a row with none, a student's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features
from rowcall.learning.methods.auto.committee import Committee
from rowcall.learning.methods.auto.label_model import LEAST_TRUST, LabelModel
from rowcall.learning.methods.auto.lineup import Lineup
from rowcall.learning.methods.auto.training_set import TrainingSet
from rowcall.learning.methods.auto.unlabeled import UnlabeledSample
from rowcall.learning.methods.auto.weighting import ValidationSet
from rowcall.learning.task import Guesses, LabeledRows

STUDENT_ROWS = 3_000
"""The kernels take no more."""
STUDENT_WEIGHT, FULL_TRUST, STUDENT_SPREAD = 1.5, 3.0, 0.6
"""Its prior weight, the teacher's trust that earns all of it, and how far it may stray."""


@dataclass(frozen=True)
class Student:
    """A committee that has learned from suggestions alone, so every answer can judge it."""

    committee: Committee
    teachers: Sequence[Guesses]

    def __call__(self, features: Features) -> Floats:
        """It has no say where a teacher has one, nor about a class that none of them guesses."""
        is_open = np.ones(len(features), dtype=bool)
        if features.rows is not None:
            for teacher in self.teachers:
                is_open[teacher.find(features.rows)[0]] = False
        scores = np.zeros((len(features), self.committee.class_count))
        if is_open.any():
            classes = self.committee.classes
            own = np.log(self.committee(features[is_open])[:, classes] + 1e-4)
            scores[np.flatnonzero(is_open)[:, None], classes] = own - own.mean(axis=1)[:, None]
        return scores


@dataclass(frozen=True)
class Advice:
    """Scores for all classes. Rows from outside the table have no guesses."""

    model: LabelModel
    student: Student | None = None
    student_weight: float = 0

    def __call__(self, features: Features) -> Floats:
        scores = np.zeros((len(features), self.model.class_count))
        if features.rows is not None:
            scores += self.model.scores(self.model.cues(features.rows))
        if self.student and self.student_weight:
            scores += self.student_weight * self.student(features)
        return scores


class Adviser:
    def __init__(self, unlabeled: UnlabeledSample, lineup: Lineup) -> None:
        self._unlabeled, self._lineup = unlabeled, lineup
        self._student: Student | None = None

    def weigh(
        self, guesses: Sequence[Guesses], validation: ValidationSet
    ) -> tuple[Floats, Advice | None]:
        """The members' weights and the guesses', fitted together."""
        task, prior = self._unlabeled.task, self._lineup.prior
        unweighed = LabelModel.prior(guesses, task.class_count)
        weights, model = validation.weights(prior, unweighed)
        if model is None:
            return weights, None
        trusts = [
            (trust, each)
            for trust, each in zip(model.trust.tolist(), guesses, strict=True)
            if trust >= LEAST_TRUST and not each.is_rule
        ]
        if not trusts:
            return weights, Advice(model)
        trusts.sort(key=lambda pair: -pair[0])
        student = self._student_of([each for _, each in trusts])
        usual = STUDENT_WEIGHT * min(trusts[0][0] / FULL_TRUST, 1)
        validation = validation.with_member(student(task.pool.features(validation.rows)))
        weights, model = validation.weights(prior.with_member(usual, STUDENT_SPREAD), unweighed)
        assert model is not None
        return weights[:-1], Advice(model, student, float(weights[-1]))

    def _student_of(self, teachers: list[Guesses]) -> Student:
        """Where they overlap, the first one teaches."""
        if self._student is None or self._student.teachers != teachers:
            task = self._unlabeled.task
            labels = np.full(len(task.pool), -1)
            for teacher in reversed(teachers):
                labels[teacher.rows] = teacher.labels
            rows = np.flatnonzero(labels >= 0)
            lessons = LabeledRows(rows, labels[rows])
            training = TrainingSet.of(self._unlabeled, [lessons]).head(STUDENT_ROWS)
            self._student = Student(Committee.fit(self._lineup, training), teachers)
        return self._student
