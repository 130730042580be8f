"""What a round comes to: the queue, the state in words, the outlook and the certificates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from rowcall.domain.audit import AuditRequest, Certificate, Outlook, percent_at_least
from rowcall.domain.nouns import AskReason, State
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Ints
from rowcall.learning.audit.certificate import joint_certificate
from rowcall.learning.audit.outlook import of_the_table, with_proof
from rowcall.learning.auditor import Audited
from rowcall.learning.methods.base import Step
from rowcall.learning.models.model import Scorer
from rowcall.learning.questions import Questions
from rowcall.learning.state import LoopState, Round

_RECHECKING = "Asking about the labels that no person has checked, the most doubted first."

Outlooks = list[tuple[int, Outlook]]
"""The size and the outlook of each batch that is not frozen."""


@dataclass(frozen=True)
class Fit:
    round: Round
    """As it ended, with the frozen labels."""
    step: Callable[[], Step]
    """It labels the other rows. Frozen labels outlast their model, so this may have to fit one."""

    @property
    def scorer(self) -> Scorer | None:
        """For rows outside the table. None while there is nothing to learn from."""
        return self.step().scorer


@dataclass(frozen=True)
class Outcome(Fit):
    ask: Ints
    reasons: list[AskReason]
    state: LoopState
    phase: State
    detail: str
    report: RoundReport
    outlook: Outlook
    certificate: Certificate | None
    """Of the whole table."""
    certificates: Mapping[int, Certificate]
    """Of the batches, by audit."""
    shortfalls: Mapping[int, str]
    """By audit: why an earlier certificate, if there is one, does not hold after this round."""
    relabeled: bool
    """False when the model's labels are exactly those of the round before."""


def of_labeling(
    now: Round,
    audited: list[Audited],
    outlooks: Outlooks,
    step: Step,
    questions: Questions,
    detail: str | None,
) -> Outcome:
    ended = None if len(questions.rows) else step.ended
    report = step.report
    if AskReason.RECHECK in questions.reasons and step.reason not in questions.reasons:
        report = report.model_copy(update={"summary": _RECHECKING})
    return Outcome(
        round=now,
        step=lambda: step,
        ask=questions.rows,
        reasons=questions.reasons,
        state=now.state(),
        phase=State.FINISHED if ended else State.LABELING,
        detail=detail or ended or report.summary,
        report=report,
        outlook=of_the_table(_outlooks(audited) + outlooks),
        certificate=None,
        certificates=_certificates(audited),
        shortfalls=now.shortfalls,
        relabeled=True,
    )


def of_audits(
    now: Round,
    audited: list[Audited],
    outlooks: Outlooks,
    step: Callable[[], Step],
    relabeled: bool,
) -> Outcome:
    """The first audit that lacks a certificate has the queue."""
    outlook, certificate = of_the_table(outlooks + _outlooks(audited)), None
    if asking := next((each for each in audited if not each.certificate), None):
        questions, detail = asking.questions(now.queue_size), _checking(now, asking)
        outlook.target_accuracy = asking.outlook.target_accuracy
        outlook.audited_rows = asking.outlook.audited_rows
    else:
        questions, certificate, now.request = Questions(), _of_the_table(audited), AuditRequest.NONE
        outlook = with_proof(outlook, certificate.accuracy_at_least)
        outlook.audited_rows = certificate.audited_rows
        bound, sure = map(percent_at_least, (certificate.accuracy_at_least, certificate.confidence))
        detail = (
            f"At least {bound} of the labels match what your annotators would say, "
            f"with {sure} confidence."
        )
    return Outcome(
        round=now,
        step=step,
        ask=questions.rows,
        reasons=questions.reasons,
        state=now.state(),
        phase=State.CERTIFIED if certificate else State.AUDITING,
        detail=detail,
        report=now.latest.report,
        outlook=outlook,
        certificate=certificate,
        certificates=_certificates(audited),
        shortfalls=now.shortfalls,
        relabeled=relabeled,
    )


def _checking(now: Round, asking: Audited) -> str:
    rows, target = asking.audit.rows, percent_at_least(asking.target.accuracy)
    is_whole = len(rows) == len(now.task.pool)
    what = "the table is" if is_whole else f"rows {rows.start + 1:,} to {rows.stop:,} are"
    return f"Checking the labels on random rows, to prove that {target} of {what} right."


def _of_the_table(audited: list[Audited]) -> Certificate:
    if len(audited) == 1 and audited[0].certificate:
        return audited[0].certificate
    return joint_certificate([each.evidence for each in audited], audited[-1].target.is_trivial)


def _outlooks(audited: list[Audited]) -> Outlooks:
    return [(len(each.audit.rows), each.outlook) for each in audited]


def _certificates(audited: list[Audited]) -> dict[int, Certificate]:
    return {each.audit.number: each.certificate for each in audited if each.certificate}
