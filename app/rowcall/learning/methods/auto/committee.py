"""The members, and the log-linear pool that turns their scores into probabilities."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import log

import numpy as np
from scipy.special import softmax

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.features.table import Features
from rowcall.learning.methods.auto import kernels, members
from rowcall.learning.methods.auto.training_set import Member, TrainingSet
from rowcall.learning.methods.auto.weighting import ValidationSet
from rowcall.learning.models.tabpfn_weights import TabPfnUnavailable

BLOCK_ROWS = 8_192
"""Rows scored at a time, which bounds the memory."""
TEMPERATURE = 1.2
"""The weights are fitted on unsure rows, and without this they understate the errors elsewhere."""
# Self-training looks at this many sampled rows, and takes the surest share. More show more of the
# table's shape, but slow the fit and bring wrong labels in. Tuned.
PSEUDO_ROWS = 400
PSEUDO_ROWS_PER_CLASS = 30
SURE_SHARE = 0.75
SELF_TRAINING_LABELS = 2_000
"""The kernels take no more rows than this, so past it they would see no pseudo-label."""


@dataclass(frozen=True)
class MemberSpec:
    name: str
    fit: Callable[[TrainingSet], Member | None]
    """Gives None where the member has nothing to add."""
    prior_weight: float
    """Its weight until answers show a better one. Tuned."""
    self_trains: bool = False
    """It also learns from rows that the other members are sure of."""


MEMBERS = [
    MemberSpec("Oblique extra trees", members.oblique_trees, 0.6),
    MemberSpec("Boosted trees", members.boosted_trees, 0.1),
    MemberSpec("Logistic regression", members.logistic_regression, 0.05),
    MemberSpec("Curved regression", members.curved_regression, 0.4),
    MemberSpec("Plain kernel", kernels.plain_kernel, 0.15),
    MemberSpec("Kernel on learned directions", kernels.direction_kernel, 0.3),
    MemberSpec("Self-taught kernel", kernels.direction_kernel, 0.4, self_trains=True),
    MemberSpec("Neighbour graph", kernels.graph_kernel, 0.8),
    MemberSpec("Label flow", kernels.label_flow, 1.0),
    MemberSpec("Text kernel", kernels.text_kernel, 0.7),
    MemberSpec("Self-taught text kernel", kernels.text_kernel, 0.7, self_trains=True),
]
TABPFN_MEMBER = MemberSpec("TabPFN", members.tabpfn, 0.5)
"""Its weight is a guess: it has not been measured with real weights."""


@dataclass(frozen=True)
class Committee:
    """A scorer: softmax(Σ weight × member's scores), over the members that took part."""

    members: list[Member | None]
    weights: Floats
    classes: Ints
    class_count: int
    label_count: int
    notes: list[str] = field(default_factory=list)
    """What the owner should know about a member, in their words."""

    @classmethod
    def fit(
        cls, specs: list[MemberSpec], training: TrainingSet, validation: ValidationSet | None = None
    ) -> "Committee":
        prior = np.array([spec.prior_weight for spec in specs])
        weights = validation.weights(prior) if validation else prior
        class_count = training.unlabeled.task.class_count
        committee = cls([None] * len(specs), weights, training.classes, class_count, len(training))
        if len(training.classes) > 1:
            committee._fit_members(specs, training, self_trains=False)
            count = max(PSEUDO_ROWS, PSEUDO_ROWS_PER_CLASS * len(training.classes))
            if len(training) <= min(2 * count, SELF_TRAINING_LABELS):
                extended = committee._with_pseudo_labels(training, count)
                committee._fit_members(specs, extended, self_trains=True)
        return committee

    def _fit_members(
        self, specs: list[MemberSpec], training: TrainingSet, self_trains: bool
    ) -> None:
        for place, spec in enumerate(specs):
            if spec.self_trains != self_trains:
                continue
            try:
                self.members[place] = spec.fit(training)
            except TabPfnUnavailable as reason:
                self.notes.append(str(reason))
            if spec is TABPFN_MEMBER and self.members[place]:
                self.notes.append("Built with PriorLabs-TabPFN.")

    def _with_pseudo_labels(self, training: TrainingSet, count: int) -> TrainingSet:
        """Answered rows crowd along the boundaries. Sure rows show the shape of the rest."""
        rows = training.unlabeled.rows[:count]
        probabilities = self._pooled(training.unlabeled.features[:count])
        surest = np.argsort(-probabilities.max(axis=1))[: int(SURE_SHARE * len(rows))]
        kept = np.sort(surest[~np.isin(rows[surest], training.rows)])
        return training.extended(rows[kept], probabilities[kept].argmax(axis=1))

    def member_scores(self, features: Features) -> Floats:
        """Of shape (rows, members, classes): NaN for a class with no example, 0 for no member."""
        shape = (len(features), len(self.members), self.class_count)
        scores = np.full(shape, np.nan, dtype=np.float32)
        for place, member in enumerate(self.members):
            own = member(features) if member and len(features) else np.zeros((len(features), 1))
            scores[:, place, self.classes] = own - own.max(axis=1, keepdims=True)
        return scores

    def __call__(self, features: Features) -> Floats:
        # A class with no example stays possible, and less so with every answer that misses it.
        unseen = 0.5 / ((self.label_count + 1) * self.class_count)
        probabilities = np.full((len(features), self.class_count), unseen, dtype=np.float32)
        seen_share = 1 - unseen * (self.class_count - len(self.classes))
        for first in range(0, len(features), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            probabilities[block, self.classes] = seen_share * self._pooled(features[block])
        return probabilities

    def _pooled(self, features: Features) -> Floats:
        scores = np.zeros((len(features), len(self.classes)), dtype=np.float32)
        total = 0.0
        for member, weight in zip(self.members, self.weights.tolist(), strict=True):
            if member and weight:
                scores += weight * member(features)
                total += weight
        # Members learn from the same answers, so more of them must not make the pool surer.
        crowding = max(1, total / (1 + log(len(self.classes))))
        return np.asarray(softmax(scores / (TEMPERATURE * crowding), axis=1))
