"""The first admin, signing in and out, and API tokens."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from app.domain.errors import InvalidInput, NotSignedIn
from app.domain.texts import Name
from app.services import accounts, credentials, passwords
from app.web.addresses import client_address
from app.web.dependencies import SESSION_COOKIE, Db, SignedIn, set_session_cookie
from app.web.rendering import render

router = APIRouter()

Typed = Annotated[str, Form()]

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


@router.get("/login")
def login_form(request: Request) -> Response:
    return render(request, "login.html", {"name": "", "error": None})


@router.post("/login")
def log_in(
    request: Request, database: Db, name: Typed = "", password: Typed = "", next: str = "/"
) -> Response:
    try:
        secret = accounts.sign_in(database, name, password, client_address(request))
    except NotSignedIn as error:
        return render(request, "login.html", {"name": name, "error": str(error)}, 401)
    return _enter(request, secret, next if _OWN_PATH.fullmatch(next) else "/")


@router.post("/logout")
def log_out(request: Request, database: Db) -> Response:
    if SESSION_COOKIE in request.cookies:
        with database.write() as session:
            credentials.sign_out(session, request.cookies[SESSION_COOKIE])
    response = RedirectResponse("/login", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/account")
def account(request: Request, caller: SignedIn) -> Response:
    return render(request, "account.html", {})


@router.post("/account/tokens")
def create_token(
    request: Request, database: Db, caller: SignedIn, name: Annotated[Name, Form()]
) -> Response:
    with database.write() as session:
        token = credentials.create_token(session, caller.id, name)
    return render(request, "new_token.html", {"name": name, "token": token})


def _setup_page(request: Request, name: str = "", error: str | None = None) -> Response:
    context = {"name": name, "error": error, "min_password": passwords.MIN_PASSWORD}
    return render(request, "setup.html", context, 422 if error else 200)


def _enter(request: Request, secret: str, path: str) -> Response:
    response = RedirectResponse(path, 303)
    set_session_cookie(request, response, secret)
    return response
