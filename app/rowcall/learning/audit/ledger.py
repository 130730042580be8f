"""What a project remembers of its audits, whatever else changes."""

import numpy as np
from pydantic import BaseModel

from rowcall.domain.audit import Goal
from rowcall.domain.rounds import RoundReport
from rowcall.learning.method import SavedState, Task


class Ledger(BaseModel):
    audits: int = 0
    """How many have begun. Each has spent its share of the risk for good."""
    requests: int = 0
    wanted: bool = False
    """An owner asked for a certificate and has none yet, so audits start by themselves."""
    generation: int = 0
    rows: int = 0
    class_count: int = 0
    report: RoundReport = RoundReport(summary="")
    """Of the round whose labels are frozen."""
    certified: list[int] | None = None
    """While a certificate stands, the answers to the draws that it rests on."""
    allowance: int = 0
    """The wrong labels that the target allowed when it was issued."""
    fewest_draws: int = 0
    """Set by a withdrawal, so that the next certificate takes a further draw."""
    withdrawn: str | None = None

    @classmethod
    def load(cls, saved: SavedState | None) -> "Ledger":
        return cls.model_validate_json(saved["ledger"].tobytes()) if saved else cls()

    def saved(self) -> SavedState:
        return {"ledger": np.frombuffer(self.model_dump_json().encode(), dtype=np.uint8)}

    def note_table(self, task: Task, goal: Goal) -> str | None:
        """What changed since the last round that voids frozen labels, if anything did."""
        before = (self.rows, self.class_count, self.generation)
        now = (len(task.pool), task.class_count, goal.generation)
        self.rows, self.class_count, self.generation = now
        if now[0] != before[0]:
            return "Rows were added after the audit."
        return None if now == before else "The classes changed after the audit."

    def note_request(self, goal: Goal) -> bool:
        """Whether an owner has asked for an audit since the last round."""
        is_new, self.requests = goal.requests > self.requests, goal.requests
        self.wanted |= is_new
        return is_new

    def begin(self, report: RoundReport) -> None:
        self.audits, self.report, self.fewest_draws = self.audits + 1, report, 0

    def certify(self, given: list[int], allowance: int) -> None:
        self.certified, self.allowance, self.withdrawn, self.wanted = given, allowance, None, False

    def withdraw(self, reason: str) -> None:
        if self.certified is not None:
            self.certified, self.withdrawn = None, reason
