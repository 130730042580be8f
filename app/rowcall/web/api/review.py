"""Routes for checking people's work."""

from typing import Annotated

from fastapi import APIRouter, Query

from rowcall.domain.texts import MAX_ID
from rowcall.services.labeling import review, team
from rowcall.web.dependencies import Visit

router = APIRouter(prefix="/projects/{project_id}", tags=["Review"])


@router.get("/review")
def list_for_review(
    visit: Visit,
    offset: Annotated[int, Query(ge=0, le=MAX_ID, description="In each list")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000, description="Of each list")] = review.PAGE,
) -> review.Review:
    """Disagreements, flagged rows and doubted labels. A ruling takes a row off the lists."""
    with visit.read() as access:
        return review.read(access, offset, limit)


@router.post("/review", status_code=202)
def look_for_doubts(visit: Visit) -> None:
    """Have the worker check the given labels against a model that has not seen them."""
    with visit.write() as access:
        review.request(access)


@router.get("/team")
def get_team(visit: Visit) -> team.Team:
    """Agreement, confusion between classes, and each annotator's count and pace."""
    with visit.read() as access:
        return team.summarize(access)
