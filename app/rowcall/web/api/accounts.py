"""Routes for the caller's own account, and for admins."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from rowcall.domain.texts import Name, Storable
from rowcall.services import workers
from rowcall.services.people import accounts, credentials, users
from rowcall.web.addresses import client_address, invitation_link
from rowcall.web.api.body import Body
from rowcall.web.dependencies import SESSION_COOKIE, Db, PathId, SignedIn, set_session_cookie

router = APIRouter(tags=["Accounts"])


class NewToken(Body):
    name: Name


class ShownOnce(BaseModel):
    token: str


class PasswordChange(Body):
    current: Storable
    new: Storable


class NewUser(Body):
    name: Name
    admin: bool = False


class Invitation(BaseModel):
    link: str = Field(description="Sets the user's password. It works once, for three days")


@router.get("/tokens")
def list_tokens(database: Db, caller: SignedIn) -> list[credentials.TokenInfo]:
    with database.read() as session:
        return credentials.list_tokens(session, caller)


@router.post("/tokens", status_code=201)
def create_token(database: Db, caller: SignedIn, body: NewToken) -> ShownOnce:
    with database.write() as session:
        return ShownOnce(token=credentials.create_own_token(session, caller, body.name))


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(database: Db, caller: SignedIn, token_id: PathId) -> None:
    with database.write() as session:
        credentials.revoke_token(session, caller, token_id)


@router.put("/password", status_code=204)
def change_password(
    request: Request, response: Response, database: Db, caller: SignedIn, body: PasswordChange
) -> None:
    """Ends the caller's other browser sessions. Tokens stay."""
    secret = accounts.change_password(
        database, caller, body.current, body.new, client_address(request)
    )
    if SESSION_COOKIE in request.cookies:
        set_session_cookie(request, response, secret)


@router.get("/users")
def list_users(database: Db, caller: SignedIn) -> list[users.UserInfo]:
    with database.read() as session:
        return users.list_users(session, caller)


@router.post("/users", status_code=201)
def create_user(request: Request, database: Db, caller: SignedIn, body: NewUser) -> Invitation:
    with database.write() as session:
        secret = users.create(session, caller, body.name, admin=body.admin)
    return Invitation(link=invitation_link(request, secret))


@router.post("/users/{user}/invitation", status_code=201)
def invite_again(request: Request, database: Db, caller: SignedIn, user: str) -> Invitation:
    """A reset: the user's password, sessions, tokens and earlier links stop working at once."""
    with database.write() as session:
        secret = users.invite_again(session, caller, user)
    return Invitation(link=invitation_link(request, secret))


@router.patch("/users/{user}")
def change_user(
    database: Db, caller: SignedIn, user: str, body: users.UserChanges
) -> users.UserInfo:
    with database.write() as session:
        return users.change(session, caller, user, body)


@router.get("/workers")
def list_workers(database: Db, caller: SignedIn) -> list[workers.WorkerInfo]:
    with database.read() as session:
        return workers.list_workers(session, caller)
