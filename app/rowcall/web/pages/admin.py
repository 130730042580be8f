"""The admin's page: users, their invitations, and the workers."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rowcall.services import workers
from rowcall.services.people import users
from rowcall.web.addresses import invitation_link
from rowcall.web.dependencies import Db, SignedIn
from rowcall.web.pages.forms import Text, Ticked, show
from rowcall.web.rendering import render

router = APIRouter(prefix="/admin")

_Switch = Annotated[bool | None, Form()]


@router.get("")
def admin_page(request: Request, database: Db, caller: SignedIn) -> Response:
    return _page(request, database, caller, None)


@router.post("/users")
def create_user(
    request: Request, database: Db, caller: SignedIn, name: Text = "", admin: Ticked = False
) -> Response:
    with database.write() as session:
        secret = users.create(session, caller, name, admin=admin)
    return _page(request, database, caller, (name, invitation_link(request, secret)))


@router.post("/users/invitation")
def invite_again(request: Request, database: Db, caller: SignedIn, name: Text = "") -> Response:
    with database.write() as session:
        secret = users.invite_again(session, caller, name)
    return _page(request, database, caller, (name, invitation_link(request, secret)))


@router.post("/users/change")
def change_user(
    database: Db, caller: SignedIn, name: Text = "", admin: _Switch = None, active: _Switch = None
) -> Response:
    with database.write() as session:
        users.change(session, caller, name, users.UserChanges(admin=admin, active=active))
    return show("/admin")


def _page(
    request: Request, database: Db, caller: SignedIn, invitation: tuple[str, str] | None
) -> Response:
    with database.read() as session:
        context = {
            "users": users.list_users(session, caller),
            "workers": workers.list_workers(session, caller),
            "invitation": invitation,
        }
    return render(request, "admin.html", context)
