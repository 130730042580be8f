"""The log-linear pool that turns the members' scores into probabilities."""

from dataclasses import dataclass, field
from math import log

import numpy as np
from scipy.special import softmax

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.features.table import Features
from rowcall.learning.methods.auto.lineup import TABPFN_MEMBER, TEXT_MEMBERS, Lineup, MemberSpec
from rowcall.learning.methods.auto.training_set import Member, TrainingSet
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
"""The kernel takes no more rows than this, so past it it would see no pseudo-label."""


@dataclass(frozen=True)
class Committee:
    """A scorer: softmax(advice + Σ weight × member's scores), over the members that took part."""

    members: list[Member | None]
    weights: Floats
    classes: Ints
    """Those that it can tell."""
    seen: Ints
    """The places among them of those that have an example."""
    class_count: int
    label_count: int
    advice: Member | None = None
    """The guesses' scores for all classes, already weighed."""
    notes: list[str] = field(default_factory=list)
    """What the owner should know about a member, in their words."""

    @classmethod
    def fit(
        cls,
        lineup: Lineup,
        training: TrainingSet,
        weights: Floats | None = None,
        advice: Member | None = None,
    ) -> Committee:
        specs, classes = lineup.specs, training.possible_classes
        committee = cls(
            members=[None] * len(specs),
            weights=lineup.prior.weights if weights is None else weights,
            classes=classes,
            seen=np.searchsorted(classes, training.classes),
            class_count=training.unlabeled.task.class_count,
            label_count=len(training),
            advice=advice,
        )
        committee._fit_members(specs, training, self_trains=False)
        if len(training.classes) > 1 and any(spec.self_trains for spec in specs):
            committee._fit_members(specs, committee._with_pseudo_labels(training), self_trains=True)
        return committee

    def _fit_members(
        self, specs: list[MemberSpec], training: TrainingSet, self_trains: bool
    ) -> None:
        for place, spec in enumerate(specs):
            classes = self.classes if spec in TEXT_MEMBERS else training.classes
            if spec.self_trains != self_trains or len(classes) < 2:
                continue
            try:
                self.members[place] = spec.fit(training)
            except TabPfnUnavailable as reason:
                self.notes.append(str(reason))
            if spec is TABPFN_MEMBER and self.members[place]:
                self.notes.append("Built with PriorLabs-TabPFN.")

    def _with_pseudo_labels(self, training: TrainingSet) -> TrainingSet:
        """Answered rows crowd along the boundaries. Sure rows show the shape of the rest."""
        count = max(PSEUDO_ROWS, PSEUDO_ROWS_PER_CLASS * len(training.classes))
        if len(training) > min(2 * count, SELF_TRAINING_LABELS):
            return training
        rows = training.unlabeled.rows[:count]
        probabilities = self._pooled(training.unlabeled.features[:count])[:, self.seen]
        surest = np.argsort(-probabilities.max(axis=1))[: int(SURE_SHARE * len(rows))]
        kept = np.sort(surest[~np.isin(rows[surest], training.rows)])
        return training.extended(rows[kept], probabilities[kept].argmax(axis=1))

    def _scores(self, member: Member, features: Features) -> Floats:
        """A member that goes by examples is neither for nor against a class that has none."""
        own = member(features)
        if own.shape[1] == len(self.classes):
            return own
        scores = np.repeat(own.mean(axis=1, keepdims=True), len(self.classes), axis=1)
        scores[:, self.seen] = own
        return scores

    def member_scores(self, features: Features) -> Floats:
        """Of shape (rows, members, classes): NaN for a class it cannot tell, 0 for no member."""
        shape = (len(features), len(self.members), self.class_count)
        scores = np.full(shape, np.nan, dtype=np.float32)
        for place, member in enumerate(self.members):
            own = self._scores(member, features) if member and len(features) else np.zeros((1, 1))
            scores[:, place, self.classes] = own - own.max(axis=1, keepdims=True)
        return scores

    def __call__(self, features: Features) -> Floats:
        # A class that it cannot tell stays possible, and less so with every answer that misses it.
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
                scores += weight * self._scores(member, features)
                total += weight
        if self.advice:
            scores += self.advice(features)[:, self.classes]
        # Members learn from the same answers, so more of them must not make the pool surer.
        crowding = max(1, total / (1 + log(len(self.classes))))
        return np.asarray(softmax(scores / (TEMPERATURE * crowding), axis=1))
