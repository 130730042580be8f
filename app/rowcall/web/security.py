"""Guards around every request: forgery, oversized bodies, and what a page may load."""

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rowcall.domain.errors import Forbidden, RowcallError, TooLarge
from rowcall.domain.limits import MAX_FILE_BYTES
from rowcall.web import errors
from rowcall.web.addresses import own_url
from rowcall.web.dependencies import bearer_scheme, identify

MAX_BODY_BYTES = 2**24
_FORM_FIELDS_BYTES = 2**20

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # One-time links carry their secret in the path.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, send = Request(scope), _with_headers(send)
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            try:
                _refuse_forgery(request)
                receive = _limited(receive, await _body_limit(request))
            except RowcallError as error:
                await (await errors.respond(request, error))(scope, receive, send)
                return
        await self.app(scope, receive, send)


def _refuse_forgery(request: Request) -> None:
    """Browsers say where a request comes from, and a page cannot change that. Programs don't."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        is_own = site in ("same-origin", "none")
    else:
        is_same_host = (origin or "").partition("://")[2] == request.headers.get("host")
        is_own = origin in (None, own_url(request)) or is_same_host
    if not is_own:
        raise Forbidden("This request came from another site, so it was refused.")


async def _body_limit(request: Request) -> int:
    is_upload = request.headers.get("content-type", "").startswith("multipart/form-data")
    limit = MAX_FILE_BYTES + _FORM_FIELDS_BYTES if is_upload else MAX_BODY_BYTES
    declared = request.headers.get("content-length", "")
    size = int(declared) if declared.isdecimal() else None
    if size is not None and size > limit:
        raise _too_large(limit)
    if is_upload and (size is None or size > _FORM_FIELDS_BYTES):
        # A route's own check comes after the body is on disk, which a stranger must not fill.
        await run_in_threadpool(identify, request, await bearer_scheme(request))
    return limit


def _limited(receive: Receive, limit: int) -> Receive:
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise _too_large(limit)
        return message

    return receive_within_limit


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"This request is over the limit of {limit // 2**20:,} MB. Send it in parts.")


def _with_headers(send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return send_with_headers
