"""What the pages' forms share.

A form that saves is answered with its page, from which htmx takes the part that has changed.
An error leaves the page as it is, and shows inside the form.
"""

from typing import Annotated

from fastapi import Form, Response
from fastapi.responses import RedirectResponse

from rowcall.domain.texts import Storable

Typed = Annotated[str, Form()]
Text = Annotated[Storable, Form()]
Ticked = Annotated[bool, Form()]


def show(path: str) -> Response:
    return RedirectResponse(path, 303)


def leave_for(path: str) -> Response:
    """Has the browser load a whole page."""
    return Response(status_code=204, headers={"HX-Redirect": path})


def share(percent: float) -> float:
    return round(percent / 100, 6)
