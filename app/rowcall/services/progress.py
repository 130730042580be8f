"""The work that each kind of change asks of the workers, and how far they are."""

from collections.abc import Mapping, Sequence

from sqlalchemy.orm import Session

from rowcall.db.models import Project
from rowcall.domain.nouns import Lane, State
from rowcall.services.stores import audits, jobs
from rowcall.services.stores.jobs import MAX_FAILURES, JobStatus

Jobs = Mapping[Lane, JobStatus]

_BESIDE_LABELING = (Lane.PREDICT, Lane.MAP, Lane.LLM)


def mark_changed(session: Session, project: Project) -> None:
    jobs.request(session, project.id, Lane.LEARN)


def revision(session: Session, project: Project) -> int:
    """Rises with every change that a round must see."""
    return jobs.of(session, project.id)[Lane.LEARN].wanted


def void_audit(
    session: Session, project: Project, cause: str, rows: Sequence[int] | None = None
) -> None:
    audits.void(session, project, cause, rows)
    mark_changed(session, project)


def mark_appended(session: Session, project: Project) -> None:
    """The batches so far keep their audits and certificates."""
    project.generation += 1
    if project.state in (State.CERTIFIED, State.FINISHED):
        project.state, project.detail = State.LABELING, "The appended rows are being labeled."
    mark_changed(session, project)


def mark_relabeled(session: Session, project: Project) -> None:
    """After a change to labels that the log does not show, for clients that pull only news."""
    project.recounted_round = project.round
    mark_changed(session, project)


def recount(
    session: Session, project: Project, cause: str, rows: Sequence[int] | None = None
) -> None:
    """After a change to which answers count, or to what those of these rows mean."""
    jobs.request(session, project.id, Lane.RECOUNT)
    audits.void(session, project, cause, rows)
    mark_relabeled(session, project)


def is_up_to_date(work: Jobs) -> bool:
    return not any(job.is_open for job in work.values() if job.lane not in _BESIDE_LABELING)


def failure(work: Jobs) -> str | None:
    """The map, predictions, embeddings and the LLM tell in their own place why they stopped."""
    shown = (job for job in work.values() if job.is_open or job.lane == Lane.REVIEW)
    return next((job.failure for job in shown if job.failure and job.lane != Lane.LLM), None)


def standing(project: Project, work: Jobs) -> tuple[State, str]:
    """The state and its reason, as users see them."""
    for job in work.values():
        if job.is_given_up:
            return State.FAILED, (
                f"{job.failure} The worker gave up after {MAX_FAILURES} tries. Every answer and "
                "the last round's labels are kept. The next answer, or Retry, starts it again."
            )
    if project.state == State.CERTIFIED and work[Lane.SCORE].is_open:
        # Not before the labels that a certificate speaks of are the ones that users get.
        return State.AUDITING, "The audit has passed, and its labels are being stored."
    return project.state, project.detail
