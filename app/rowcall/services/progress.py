"""How the web process and the worker tell each other that there is work, and how it went."""

import time

from rowcall.db.models import Project
from rowcall.domain.nouns import State

MAX_FAILURES = 8


def mark_changed(project: Project) -> None:
    """Workers sweep for this, so no message can get lost. It also earns a failed job a new try."""
    project.revision += 1
    if project.retry_at is None:
        project.retry_at = 0


def withdraw_certificate(project: Project, cause: str) -> None:
    """At once, without waiting for the worker, which decides what comes next."""
    if project.state == State.CERTIFIED:
        project.state, project.certificate = State.AUDITING, None
        project.withdrawn = cause
        project.detail = f"The certificate is withdrawn. {cause}"


def void_audit(project: Project, cause: str) -> None:
    """After a change that frozen labels do not survive."""
    withdraw_certificate(project, cause)
    project.generation += 1
    mark_changed(project)


def mark_relabeled(project: Project) -> None:
    """After a change to labels that the log does not show, for clients that pull only news."""
    project.recounted_round = project.round
    mark_changed(project)


def recount(project: Project, cause: str) -> None:
    """After a change to which answers count, or to what they mean."""
    project.recounts_due += 1
    void_audit(project, cause)
    mark_relabeled(project)


def record_failure(project: Project, cause: str) -> None:
    project.failure = cause
    project.failure_count += 1
    gives_up = project.failure_count >= MAX_FAILURES
    project.retry_at = None if gives_up else time.time() + 0.1 * 2**project.failure_count


def clear_failure(project: Project) -> None:
    project.failure, project.failure_count, project.retry_at = None, 0, 0


def standing(project: Project) -> tuple[State, str]:
    """The state and its reason, as users see them."""
    if project.retry_at is None:
        return State.FAILED, (
            f"{project.failure} The worker gave up after {MAX_FAILURES} tries. Every answer and "
            "the last round's labels are kept. The next answer, or Retry, starts it again."
        )
    return project.state, project.detail
