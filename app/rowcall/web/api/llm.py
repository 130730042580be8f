"""Routes for asking an LLM about a project's rows."""

from fastapi import APIRouter

from rowcall.services.llm import use
from rowcall.services.llm.prompts import Message
from rowcall.web.dependencies import Settings, Visit

router = APIRouter(prefix="/projects/{project_id}/llm", tags=["LLM"])


@router.get("")
def llm_status(visit: Visit, config: Settings) -> use.LlmStatus:
    """Which columns would go where, and how far the asking is."""
    with visit.read() as access:
        return use.status(access, config)


@router.put("")
def turn_llm_on(visit: Visit, config: Settings, body: use.Agreement) -> use.LlmStatus:
    with visit.write() as access:
        use.turn_on(access, config, body)
        return use.status(access, config)


@router.delete("", status_code=204)
def turn_llm_off(visit: Visit) -> None:
    """No further call begins. The guesses so far stay."""
    with visit.write() as access:
        use.turn_off(access)


@router.post("/example")
def example_prompt(visit: Visit, body: use.ColumnChoice) -> list[Message]:
    """It sends nothing to the LLM."""
    with visit.read() as access:
        return use.example(access, body.columns)
