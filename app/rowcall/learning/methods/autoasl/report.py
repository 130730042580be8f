"""AutoASL's progress in the user's words."""

from collections.abc import Sequence

import numpy as np

from rowcall.domain.rounds import ModelScore, RoundReport
from rowcall.learning.methods.autoasl.candidates import Candidate
from rowcall.learning.methods.autoasl.progress import SET_NAMES, Progress
from rowcall.learning.methods.budget import collecting
from rowcall.learning.models.lead import Lead


def starting_report(answered: int, needed: int, lead: Lead | None) -> RoundReport:
    if answered < needed:
        summary = collecting(answered, needed)
    else:
        summary = "Looking for a second class: every label so far is the same."
    if lead is None:
        return RoundReport(summary=summary)
    return RoundReport(summary=summary, lead=lead.name, lead_reason=lead.reason)


def iteration_report(
    progress: Progress, candidates: Sequence[Candidate], tau: float
) -> RoundReport:
    sets = dict(zip(SET_NAMES, progress.set_sizes.tolist(), strict=True))
    models = [
        ModelScore(name=one.name, score=None if np.isnan(score) else score, selected=score > tau)
        for one, score in zip(candidates, progress.scores.tolist(), strict=False)
    ]
    return RoundReport(
        summary=(
            f"Iteration {progress.iteration:,} self-labeled {_rows(sets['agreement'])} "
            f"and chose {_rows(sets['oracle'])} to ask about. {progress.failure}"
        ).rstrip(),
        models=models,
        lead=progress.lead,
        lead_reason=progress.lead_reason,
        sets=sets,
        abstention=progress.abstention or None,
    )


def _rows(count: int) -> str:
    return {0: "no rows", 1: "1 row"}.get(count, f"{count:,} rows")
