"""Templates to HTML. Everything that a template prints is escaped."""

from datetime import UTC, datetime
from functools import cache
from typing import Any
from zlib import crc32

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rowcall.domain.audit import USUAL_RECALL, percent_at_least
from rowcall.paths import STATIC, TEMPLATES
from rowcall.services.access import Right
from rowcall.services.people.passwords import MIN_PASSWORD
from rowcall.web import ranges
from rowcall.web.addresses import own_url


@cache
def _static_url(path: str) -> str:
    """The address changes with the content, so that no browser keeps a stale copy."""
    return f"/static/{path}?v={crc32((STATIC / path).read_bytes()):x}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _percent(share: float) -> str:
    """Never rounds to none or all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}".replace(".0%", "%")


_environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals.update(
    static=_static_url,
    own_url=own_url,
    Right=Right,
    MIN_PASSWORD=MIN_PASSWORD,
    USUAL_RECALL=USUAL_RECALL,
)
_environment.filters.update(
    number="{:,}".format,
    counted=_counted,
    accuracy_range=ranges.accuracy,
    answers_range=ranges.answers_left,
    percent=_percent,
    typed_percent=lambda share: f"{100 * share:g}",
    at_least=percent_at_least,
    moment=lambda seconds: datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
)


def render(
    request: Request, template_name: str, context: dict[str, Any], status_code: int = 200
) -> HTMLResponse:
    user = getattr(request.state, "caller", None)
    html = _environment.get_template(template_name).render(context, request=request, user=user)
    return HTMLResponse(html, status_code, headers={"Cache-Control": "no-store"})
