"""A project's members, and how they work together."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rowcall.domain.nouns import Role
from rowcall.services.people import members, users
from rowcall.web.dependencies import Visit
from rowcall.web.pages.forms import Text, Ticked, leave_for, share
from rowcall.web.pages.settings import save, settings_page, show_settings

router = APIRouter(prefix="/projects/{project_id}/settings/team")


@router.get("")
def team_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        found = members.list_members(access)
        known = users.list_users(access.session, visit.caller) if visit.caller.is_admin else []
        return settings_page(request, access, "team", members=found, known=known, roles=list(Role))


@router.post("")
def save_teamwork(
    visit: Visit,
    overlap: Annotated[float, Form(ge=0, le=100)] = 0,
    second_look: Ticked = False,
    reask: Ticked = False,
    show_guess: Ticked = False,
) -> Response:
    save(visit, overlap=share(overlap), second_look=second_look, reask=reask, show_guess=show_guess)
    return show_settings(visit, "/team")


@router.post("/members")
def save_member(
    visit: Visit,
    name: Text = "",
    role: Annotated[Role, Form()] = Role.ANNOTATOR,
    listed: Ticked = False,
) -> Response:
    with visit.write() as access:
        member = (members.set_role if listed else members.add)(access, name, role)
    if member.user == visit.caller.name and role != Role.OWNER:
        return leave_for(f"/projects/{visit.project_id}")
    return show_settings(visit, "/team")


@router.post("/members/remove")
def remove_member(visit: Visit, name: Text = "") -> Response:
    with visit.write() as access:
        members.remove(access, name)
    return leave_for("/") if name == visit.caller.name else show_settings(visit, "/team")
