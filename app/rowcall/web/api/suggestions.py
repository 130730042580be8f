"""Routes for another model's guesses."""

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from rowcall.domain.parsing import parse
from rowcall.domain.texts import Name
from rowcall.services.intake.suggestions import (
    MAX_ITEMS,
    Receipt,
    Suggester,
    Suggestion,
    SuggestionFile,
)
from rowcall.services.labeling.handouts import AsOf
from rowcall.services.managing import suggestions
from rowcall.web.api.body import Body
from rowcall.web.api.json_or_file import described, file_in, is_file
from rowcall.web.dependencies import PathId, Visit

router = APIRouter(prefix="/projects/{project_id}/suggestions", tags=["Suggestions"])


class NewSuggestions(Body):
    source: Name
    items: list[Suggestion] = Field(min_length=1, max_length=MAX_ITEMS)
    as_of: AsOf = None


@router.post("", openapi_extra=described(NewSuggestions, SuggestionFile))
async def add_suggestions(request: Request, visit: Visit) -> Receipt:
    """Replace a source's guesses for these rows, all or none. A new name makes a new source."""
    suggester = await run_in_threadpool(Suggester, visit.database, visit.caller, visit.project_id)
    if not is_file(request):
        body = await run_in_threadpool(parse, NewSuggestions, await request.body())
        return await run_in_threadpool(suggester.add_items, body.source, body.items, body.as_of)
    async with request.form() as form:
        file, read = file_in(form, "suggestions")
        given = parse(SuggestionFile, dict(form))
        return await run_in_threadpool(suggester.add_file, file.file, read, given)


@router.get("")
def list_sources(visit: Visit) -> list[suggestions.SourceRecord]:
    """Each source of suggestions, an LLM too, with its record against people's labels."""
    with visit.read() as access:
        return suggestions.records(access)


@router.delete("/{source_id}", status_code=204)
def remove_source(visit: Visit, source_id: PathId) -> None:
    with visit.write() as access:
        suggestions.remove(access, source_id)
