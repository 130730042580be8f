"""SLS2's own part: whether a row of the stream is asked, self-labeled or passed over."""

from dataclasses import replace

import numpy as np

from rowcall.domain.method_settings.sls2 import Sls2Settings
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Ints
from rowcall.learning.methods.sls2.method import StreamMethod
from rowcall.learning.methods.sls2.rules import PriorFilter, Verdicts, judge, self_label_lambdas
from rowcall.learning.methods.sls2.state import StreamState
from rowcall.learning.methods.sls2.stream import Stream
from rowcall.learning.methods.sls2.training import MEMBERS, Bagging
from rowcall.learning.task import Task

REACH = 20_000
"""Rows that a round reads in search of doubt before it settles for the least sure ones."""


class Sls2(StreamMethod):
    def __init__(self, task: Task, settings: Sls2Settings) -> None:
        super().__init__(task, settings, Bagging(MEMBERS, settings.bootstrap, settings.bootstrap))
        self._rules = settings

    def _decide(self, stream: Stream, rows: Ints) -> int:
        """Stop once the window is full, or an update is due."""
        state, room, verdicts = stream.state, stream.room, self._judge(stream, rows)
        due = self.trainer.labels_until_update(state)
        prior = PriorFilter(state.latest_labels.tolist(), stream.known_classes)
        asked: list[int] = []
        accepted: list[int] = []
        place = 0
        rulings = zip(verdicts.doubtful.tolist(), verdicts.labels.tolist(), strict=True)
        for place, (doubtful, label) in enumerate(rulings):
            if doubtful and room:
                asked.append(place)
            elif not doubtful and self._admit(label, prior, state):
                accepted.append(place)
            if 0 < room == len(asked) or len(accepted) == due:
                break
        stream.ask(rows[asked])
        reduced = self._rules.lambda_reduction and not stream.budget
        lambdas = self_label_lambdas(verdicts.top_support[accepted], self._rules.tau, reduced)
        state.add_self_labels(rows[accepted], verdicts.labels[accepted], lambdas)
        return place + 1

    def _judge(self, stream: Stream, rows: Ints) -> Verdicts:
        supports = stream.supports(rows)
        verdicts = judge(supports, self._rules.tau)
        doubtful = verdicts.doubtful | stream.knows_too_few_classes
        if stream.rows_read >= REACH and stream.room:
            least_sure_first = np.argsort(supports.mean(axis=0).max(axis=1), kind="stable")
            doubtful[least_sure_first[: stream.room]] = True
        return replace(verdicts, doubtful=doubtful)

    def _admit(self, label: int, prior: PriorFilter, state: StreamState) -> bool:
        if not self._rules.self_labeling:
            return False
        if self._rules.prior_filter and not prior.accepts(label):
            state.refused += 1
            return False
        prior.add(label)
        return True

    def _report(self, stream: Stream) -> RoundReport:
        state = stream.state
        abstention = None
        if not self._rules.self_labeling:
            abstention = "Self-labeling is switched off."
        elif stream.knows_too_few_classes:
            abstention = "Every label so far is of one class."
        return RoundReport(
            summary=(
                f"Read {state.position:,} of {len(stream.order):,} rows and self-labeled "
                f"{len(state.self_rows):,}. Answers left in the budget: {stream.budget:,}."
            ),
            sets={
                "answered": len(state.answered_rows),
                "waiting": len(state.questions),
                "self-labeled": len(state.self_rows),
                "refused by the prior filter": state.refused,
            },
            abstention=abstention,
        )
