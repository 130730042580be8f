"""Routes for annotators."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from rowcall.domain.texts import Name, Positive, Storable
from rowcall.services.labeling import answers, queue, skips
from rowcall.services.labeling.answers import MAX_ANSWERS, GivenAnswer
from rowcall.services.labeling.handouts import AsOf
from rowcall.web.api.body import Body
from rowcall.web.dependencies import PathId, QuickVisit, Settings, Visit

router = APIRouter(prefix="/projects/{project_id}", tags=["Labeling"])

_ABOUT_KEY = "A request with a used key is ignored"


class LeaseRequest(Body):
    count: int = Field(10, ge=1, le=1000)


class GivenAnswers(Body):
    answers: list[GivenAnswer] = Field(max_length=MAX_ANSWERS)


class Stored(BaseModel):
    stored: int = Field(description="Answers that changed something. A repeat does not")


class SkipRequest(Body):
    row: Positive
    note: Storable | None = None
    flag: bool = Field(False, description="Also bring the row to an owner's attention")
    key: Name | None = Field(None, description=_ABOUT_KEY)
    as_of: AsOf = None


@router.post("/queue")
async def lease_rows(visit: QuickVisit, body: LeaseRequest | None = None) -> queue.Leased:
    """Lease up to `count` rows, the caller's open leases first."""
    count, seconds = (body or LeaseRequest()).count, visit.lease_seconds
    # A lost lease costs nothing: the answer is stored without one.
    return await visit.write(lambda access: queue.lease(access, count, seconds), durable=False)


@router.post("/answers")
async def give_answers(visit: QuickVisit, body: GivenAnswers) -> Stored:
    """All or nothing. They are on disk when the reply comes."""
    given, seconds = body.answers, visit.lease_seconds
    return Stored(stored=await visit.write(lambda access: answers.record(access, given, seconds)))


@router.delete("/answers/{row}", status_code=204)
def undo_answer(
    visit: Visit,
    config: Settings,
    row: PathId,
    key: Annotated[Name | None, Query(description=_ABOUT_KEY)] = None,
    as_of: AsOf = None,
) -> None:
    """Withdraw the caller's answer or skip. A row that they may see is leased to them again."""
    with visit.write() as access:
        answers.undo(access, row, config.lease_seconds, key, as_of)


@router.post("/skips", status_code=204)
def skip_row(visit: Visit, body: SkipRequest) -> None:
    """Pass a row on to someone else."""
    with visit.write() as access:
        skips.skip(
            access, body.row, body.note or "", flag=body.flag, key=body.key, as_of=body.as_of
        )


@router.delete("/queue", status_code=204)
def release_rows(visit: Visit) -> None:
    """Release the caller's leases."""
    with visit.write() as access:
        queue.release(access)
