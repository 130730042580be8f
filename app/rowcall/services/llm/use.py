"""An owner's leave to send a project's rows to the operator's LLM, and how far that is."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from rowcall.config import Config
from rowcall.db.models import LlmUse, Project
from rowcall.domain.columns import ColumnKind
from rowcall.domain.errors import Conflict, InvalidInput, listed
from rowcall.domain.nouns import Lane, State
from rowcall.services.access import Access, Right
from rowcall.services.llm import prompts
from rowcall.services.llm.prompts import Example, Message, Prompter
from rowcall.services.stores import cells, jobs
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import Special, features
from rowcall.services.stores.jobs import JobStatus

DEFAULT_ROWS, MAX_ROWS = 500, 100_000
NOT_SET = (
    "This installation has no LLM. Its operator can set ROWCALL_LLM_URL, ROWCALL_LLM_MODEL and "
    "ROWCALL_LLM_KEY."
)

LlmState = Literal["off", "asking", "waiting", "stopped", "done"]


class ColumnChoice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    columns: list[str] | None = Field(None, description="By default, those that `GET` shows")


class Agreement(ColumnChoice):
    address: str = Field(description="As `GET` shows it. It confirms the address, and sets none")
    model: str = Field(description="As `GET` shows it")
    max_rows: int = Field(ge=1, le=MAX_ROWS, description="In all, with those asked so far")


class LlmProgress(BaseModel):
    is_on: bool = False
    state: LlmState = "off"
    detail: str = Field("No row is being sent.", description="Why it is in that state")
    retry_at: float | None = Field(None, description="When it tries again, if it is waiting")
    max_rows: int = DEFAULT_ROWS
    asked: int = Field(0, description="Rows that were sent. Copies are not, and do not count")
    no_class: int = Field(0, description="Of those, the ones whose reply was no class")
    refused: int = Field(0, description="Of those, the ones that the server would not take")


class LlmStatus(LlmProgress):
    address: str | None = Field(description="The operator's. Null if none is set")
    model: str | None
    is_agreed: bool = Field(description="It is on for this very address and model")
    columns: list[str] = Field(description="Those agreed to. At first, the model's features")
    sendable_columns: list[str]


def progress(access: Access) -> LlmProgress:
    access.require(Right.MANAGE)
    if (use := access.session.get(LlmUse, access.project.id)) is None:
        return LlmProgress()
    found = LlmProgress.model_validate(use, from_attributes=True)
    if use.is_on:
        job = jobs.of(access.session, use.project_id)[Lane.LLM]
        found.state, found.detail = _standing(access.project, use, job)
        found.retry_at = job.retry_at or None if found.state == "waiting" else None
    return found


def status(access: Access, config: Config) -> LlmStatus:
    so_far, use = progress(access), access.session.get(LlmUse, access.project.id)
    return LlmStatus(
        **so_far.model_dump(),
        address=config.llm_address,
        model=config.llm_address and config.llm_model,
        is_agreed=bool(use and use.is_on and is_agreed(use, config)),
        columns=_usual_columns(access),
        sendable_columns=_sendable(access.project),
    )


def turn_on(access: Access, config: Config, agreement: Agreement) -> None:
    """Also to change the columns or the cap, and to try again at once."""
    access.require_to_change(Right.MANAGE)
    session, project = access.session, access.project
    if config.llm_address is None:
        raise Conflict(NOT_SET)
    if not is_agreed(agreement, config):
        raise Conflict(
            f"Rows would go to the model {config.llm_model} at {config.llm_address}, which is not "
            "what you agreed to. Look at the settings again. Only the operator can change the two."
        )
    given = agreement.model_dump() | {"columns": _chosen(access, agreement.columns)}
    afresh = {"is_idle": False, "trouble": None, "trouble_count": 0}
    session.merge(LlmUse(project_id=project.id, is_on=True, **given, **afresh))
    jobs.forget_failure(session, jobs.of(session, project.id)[Lane.LLM])
    jobs.request(session, project.id, Lane.LLM)


def turn_off(access: Access) -> None:
    """The worker looks before each call. The guesses so far stay."""
    access.require(Right.MANAGE)
    if use := access.session.get(LlmUse, access.project.id):
        use.is_on = False


def example(access: Access, columns: list[str] | None) -> list[Message]:
    """For the first row, with the latest answers where the worker takes the most similar."""
    access.require(Right.MANAGE)
    session, project, columns = access.session, access.project, _chosen(access, columns)
    classes = Classes(session, project.id)
    answered = prompts.answered(session, project, classes, prompts.EXAMPLES)
    own, *others = prompts.contents(prompts.read(session, project, [1, *answered]), columns)
    examples = [
        each for each in map(Example, others, answered.values(), strict=True) if each.content != own
    ]
    return Prompter(classes.active, project.guidelines).messages(own, examples)


def is_agreed(seen: LlmUse | Agreement, config: Config) -> bool:
    return (seen.address, seen.model) == (config.llm_address, config.llm_model)


def sent_columns(project: Project, use: LlmUse) -> list[str]:
    """One that has become the label column since, say, is no longer sent."""
    agreed = set(use.columns)
    return [name for name in _sendable(project) if name in agreed]


def why_stopped(project: Project, use: LlmUse) -> str | None:
    for is_so, cause in (
        (project.deleted, "The project is deleted."),
        (project.archived, "Nothing is sent while the project is archived."),
        (project.paused, "Nothing is sent while the project is paused."),
        (project.state == State.CERTIFIED, "Nothing is sent while the project is certified."),
        (not sent_columns(project, use), "None of the chosen columns can be sent any more."),
    ):
        if is_so:
            return cause
    return None


def _standing(project: Project, use: LlmUse, job: JobStatus) -> tuple[LlmState, str]:
    if use.asked >= use.max_rows:
        return "done", "The cap is reached."
    if cause := why_stopped(project, use) or (None if job.is_open else job.failure):
        return "stopped", cause
    if use.trouble:
        return "waiting", use.trouble
    if use.is_idle:
        return "done", "Every row has a reply, a label of its own, or a label that an audit froze."
    return (
        "asking",
        "It is asked first about queued rows and those that the model is least sure of.",
    )


def _sendable(project: Project) -> list[str]:
    return [name for name in project.column_names if name not in Special.of(project)]


def _usual_columns(access: Access) -> list[str]:
    project = access.project
    if use := access.session.get(LlmUse, project.id):
        return sent_columns(project, use)
    learned = {each.name for each in features(project) if each.kind != ColumnKind.KEY}
    return [name for name in _sendable(project) if name in learned]


def _chosen(access: Access, names: list[str] | None) -> list[str]:
    cells.check_rows(access.project, [])
    wanted = set(_usual_columns(access) if names is None else names)
    sendable = _sendable(access.project)
    if others := sorted(wanted.difference(sendable)):
        raise InvalidInput(
            f"{listed(others)} cannot be sent. Choose among {listed(sendable, 40)}. "
            "The label, id and suggestion columns are never sent."
        )
    if not wanted:
        raise InvalidInput("Choose at least one column to send.")
    return [name for name in sendable if name in wanted]
