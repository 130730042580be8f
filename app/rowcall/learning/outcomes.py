"""What a round comes to: the queue, the state in words, the outlook and the certificates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from rowcall.domain.audit import AuditRequest, Certificate, Outlook
from rowcall.domain.nouns import AskReason, State
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Ints
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.auditor import Audited
from rowcall.learning.claims.base import Claim, Outlooks
from rowcall.learning.methods.base import Step
from rowcall.learning.models.model import Scorer
from rowcall.learning.questions import Questions
from rowcall.learning.state import LoopState, Round

_RECHECKING = "Asking about the labels that no person has checked, the most doubted first."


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
    claim: Claim, audited: list[Audited], outlooks: Outlooks, step: Step, detail: str | None
) -> Outcome:
    now, questions = claim.now, claim.questions(step)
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
        outlook=claim.of_the_table(_evidence(audited), _outlooks(audited) + outlooks, None),
        certificate=None,
        certificates=_certificates(audited),
        shortfalls=now.shortfalls,
        relabeled=True,
    )


def of_audits(
    claim: Claim,
    audited: list[Audited],
    outlooks: Outlooks,
    step: Callable[[], Step],
    relabeled: bool,
) -> Outcome:
    """The first audit that lacks a certificate has the queue."""
    now, asking = claim.now, next((each for each in audited if not each.certificate), None)
    certificate = None if asking else _of_the_table(claim, audited)
    outlook = claim.of_the_table(_evidence(audited), outlooks + _outlooks(audited), certificate)
    if asking:
        questions = asking.questions(claim)
        detail = claim.checking(asking.audit.rows, asking.evidence, asking.target)
        outlook.target_accuracy = asking.outlook.target_accuracy
        outlook.audited_rows = asking.outlook.audited_rows
    else:
        assert certificate is not None
        questions, detail, now.request = (
            Questions(),
            claim.statement(certificate),
            AuditRequest.NONE,
        )
        outlook.audited_rows = certificate.audited_rows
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


def _of_the_table(claim: Claim, audited: list[Audited]) -> Certificate:
    if len(audited) == 1 and audited[0].certificate:
        return audited[0].certificate
    return claim.certificate(_evidence(audited), audited[-1].target)


def _evidence(audited: list[Audited]) -> list[Evidence]:
    return [each.evidence for each in audited]


def _outlooks(audited: list[Audited]) -> Outlooks:
    return [(len(each.audit.rows), each.outlook) for each in audited]


def _certificates(audited: list[Audited]) -> dict[int, Certificate]:
    return {each.audit.number: each.certificate for each in audited if each.certificate}
