"""The members that suit a table, and what is expected of their weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.auto import kernels, members, text_members
from rowcall.learning.methods.auto.training_set import Member, TrainingSet
from rowcall.learning.methods.auto.weighting import Prior

SELF_TEACHING_TEXTS = 1_500
"""Among fewer, each text is much of its own evidence, and self-training mostly confirms itself."""
TEXT_SLACK, RIVAL_SLACK, OTHERS_SLACK = 0.4, 0.2, 0.45
"""How far weights may stray together: both for text, one against the other, and all others."""
CORRECTIONS_SLACK = 0.4
"""The same for the corrections to guesses, whose worth differs most between sources."""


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
    MemberSpec("Curved regression", members.curved_regression, 0.4),
    MemberSpec("Self-taught kernel", kernels.direction_kernel, 0.4, self_trains=True),
    MemberSpec("Label flow", kernels.label_flow, 1.0),
]
TEXT_MEMBERS = [
    MemberSpec("Self-taught text model", text_members.self_taught_text, 1.0),
    MemberSpec("Text kernel", text_members.text_kernel, 1.0),
]
CORRECTIONS = MemberSpec("Corrections to guesses", kernels.guess_corrections, 1.0)
"""Its scores only add to the guesses', so it has no accuracy of its own."""
TABPFN_MEMBER = MemberSpec("TabPFN", members.tabpfn, 0.5)
"""Its weight is a guess: it has not been measured with real weights."""


@dataclass(frozen=True)
class Lineup:
    specs: list[MemberSpec]
    prior: Prior

    @classmethod
    def of(cls, pool: Pool, with_tabpfn: bool) -> Lineup:
        others = MEMBERS if pool.text_share < 1 else []
        specs = (TEXT_MEMBERS if pool.texts else []) + others + [TABPFN_MEMBER] * with_tabpfn
        prior = cls._prior(pool, specs).with_member(CORRECTIONS.prior_weight, CORRECTIONS_SLACK)
        return cls([*specs, CORRECTIONS], prior)

    @staticmethod
    def _prior(pool: Pool, specs: list[MemberSpec]) -> Prior:
        usual = np.array([spec.prior_weight for spec in specs])
        if pool.texts is None:
            return Prior(usual)
        taught, plain = np.diag(usual)[: len(TEXT_MEMBERS)]
        share = min(1, len(pool.text_rows) / SELF_TEACHING_TEXTS)
        text, rest = share * taught + (1 - share) * plain, usual - taught - plain
        drifts = [TEXT_SLACK * text, RIVAL_SLACK * (plain - taught), OTHERS_SLACK * rest]
        say = pool.text_share
        return Prior(say * text + (1 - say) * rest, drifts)
