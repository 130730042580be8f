"""The first admin, invitations, signing in and out, passwords and API tokens."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rowcall.domain.errors import InvalidInput, NotSignedIn, Throttled
from rowcall.domain.texts import Name
from rowcall.services.people import accounts, credentials
from rowcall.web.addresses import client_address
from rowcall.web.dependencies import SESSION_COOKIE, Db, PathId, SignedIn, set_session_cookie
from rowcall.web.pages.forms import Typed, show
from rowcall.web.rendering import render

router = APIRouter()

# Browsers read a backslash as a slash and drop control characters, so `/\host` leaves the site.
_OWN_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")


@router.get("/setup/{secret}")
def setup_form(request: Request, database: Db, secret: str) -> Response:
    with database.read() as session:
        accounts.check_setup(session, secret)
    return _setup_page(request)


@router.post("/setup/{secret}")
def set_up(
    request: Request, database: Db, secret: str, name: Typed = "", password: Typed = ""
) -> Response:
    try:
        return _enter(request, accounts.complete_setup(database, secret, name, password), "/")
    except InvalidInput as error:
        return _setup_page(request, name, str(error))


@router.get("/invitation/{secret}")
def invitation_form(request: Request, database: Db, secret: str) -> Response:
    return _invitation_page(request, database, secret)


@router.post("/invitation/{secret}")
def accept_invitation(
    request: Request, database: Db, secret: str, password: Typed = ""
) -> Response:
    try:
        return _enter(request, accounts.accept_invitation(database, secret, password), "/")
    except InvalidInput as error:
        return _invitation_page(request, database, secret, str(error))


@router.get("/login")
def login_form(request: Request) -> Response:
    return render(request, "login.html", {"name": "", "error": None})


@router.post("/login")
def log_in(
    request: Request, database: Db, name: Typed = "", password: Typed = "", next: str = "/"
) -> Response:
    try:
        secret = accounts.sign_in(database, name, password, client_address(request))
    except (NotSignedIn, Throttled) as error:
        status = 429 if isinstance(error, Throttled) else 401
        return render(request, "login.html", {"name": name, "error": str(error)}, status)
    return _enter(request, secret, next if _OWN_PATH.fullmatch(next) else "/")


@router.post("/logout")
def log_out(request: Request, database: Db) -> Response:
    if SESSION_COOKIE in request.cookies:
        with database.write() as session:
            credentials.sign_out(session, request.cookies[SESSION_COOKIE])
    response = show("/login")
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/account")
def account(request: Request, database: Db, caller: SignedIn) -> Response:
    return _account_page(request, database, caller)


@router.post("/account/password")
def change_password(
    request: Request, database: Db, caller: SignedIn, current: Typed = "", new: Typed = ""
) -> Response:
    secret = accounts.change_password(database, caller, current, new, client_address(request))
    return _enter(request, secret, "/account")


@router.post("/account/tokens")
def create_token(
    request: Request, database: Db, caller: SignedIn, name: Annotated[Name, Form()]
) -> Response:
    with database.write() as session:
        token = credentials.create_own_token(session, caller, name)
    return _account_page(request, database, caller, (name, token))


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(database: Db, caller: SignedIn, token_id: PathId) -> Response:
    with database.write() as session:
        credentials.revoke_token(session, caller, token_id)
    return show("/account")


def _account_page(
    request: Request, database: Db, caller: SignedIn, new_token: tuple[str, str] | None = None
) -> Response:
    with database.read() as session:
        tokens = credentials.list_tokens(session, caller)
    return render(request, "account.html", {"tokens": tokens, "new_token": new_token})


def _invitation_page(
    request: Request, database: Db, secret: str, error: str | None = None
) -> Response:
    with database.read() as session:
        name = accounts.check_invitation(session, secret).name
    return render(request, "invitation.html", {"name": name, "error": error}, 422 if error else 200)


def _setup_page(request: Request, name: str = "", error: str | None = None) -> Response:
    context = {"name": name, "error": error}
    return render(request, "setup.html", context, 422 if error else 200)


def _enter(request: Request, secret: str, path: str) -> Response:
    response = show(path)
    set_session_cookie(request, response, secret)
    return response
