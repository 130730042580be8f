"""What routes ask FastAPI for. The async ones touch no database, and so need no thread."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Path, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from rowcall.config import Config
from rowcall.db.database import Database
from rowcall.db.models import CredentialKind
from rowcall.domain.errors import NotSignedIn
from rowcall.domain.texts import MAX_ID
from rowcall.services.access import Access, open_project
from rowcall.services.intake.appends import Appender
from rowcall.services.people import credentials
from rowcall.services.people.credentials import Caller
from rowcall.web.addresses import own_url

SESSION_COOKIE = "rowcall_session"


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _config(request: Request) -> Config:
    config: Config = request.app.state.config
    return config


Db = Annotated[Database, Depends(_database)]
Settings = Annotated[Config, Depends(_config)]
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
bearer_scheme = HTTPBearer(auto_error=False)
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(bearer_scheme)]


def identify(request: Request, bearer: _Bearer) -> Caller:
    if bearer is not None:
        kind, secret = CredentialKind.TOKEN, bearer.credentials
    elif SESSION_COOKIE in request.cookies:
        kind, secret = CredentialKind.SESSION, request.cookies[SESSION_COOKIE]
    else:
        raise NotSignedIn("Sign in, or send the header `Authorization: Bearer TOKEN`.")
    with request.app.state.database.read() as session:
        caller = credentials.identify(session, kind, secret)
    # The Label screen says whose it is, or a window left open would answer as the next person.
    if request.headers.get("x-rowcall-user", str(caller.id)) != str(caller.id):
        raise NotSignedIn("Someone else has signed in on this browser. Sign in again.")
    request.state.caller = caller
    return caller


SignedIn = Annotated[Caller, Depends(identify)]


@dataclass(frozen=True)
class ProjectVisit:
    """The caller at the project in the path. A route commits before it replies."""

    database: Database
    caller: Caller
    project_id: int

    @contextmanager
    def read(self) -> Iterator[Access]:
        with self.database.read() as session:
            yield open_project(session, self.caller, self.project_id)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Access]:
        with self.database.write(durable=durable) as session:
            yield open_project(session, self.caller, self.project_id)

    def appender(self) -> Appender:
        return Appender(self.database, self.caller, self.project_id)


async def _visit(database: Db, caller: SignedIn, project_id: PathId) -> ProjectVisit:
    return ProjectVisit(database, caller, project_id)


Visit = Annotated[ProjectVisit, Depends(_visit)]


class _QuickVisit:
    """For the requests that annotators wait for.

    A plain route goes to a thread three times: to identify the caller, to work, and to check its
    reply. With many annotators, those trips cost more than the work. This makes one, to threads
    that exports and searches cannot occupy.
    """

    def __init__(self, request: Request, bearer: _Bearer, project_id: int) -> None:
        self._request, self._bearer, self._project_id = request, bearer, project_id
        self.lease_seconds: float = request.app.state.config.lease_seconds

    async def write[Result](
        self, work: Callable[[Access], Result], *, durable: bool = True
    ) -> Result:
        def in_thread() -> Result:
            caller = identify(self._request, self._bearer)
            visit = ProjectVisit(self._request.app.state.database, caller, self._project_id)
            with visit.write(durable=durable) as access:
                return work(access)

        threads = self._request.app.state.annotators_threads
        return await asyncio.get_running_loop().run_in_executor(threads, in_thread)


async def _quick_visit(request: Request, bearer: _Bearer, project_id: PathId) -> _QuickVisit:
    return _QuickVisit(request, bearer, project_id)


QuickVisit = Annotated[_QuickVisit, Depends(_quick_visit)]


def set_session_cookie(request: Request, response: Response, secret: str) -> None:
    response.set_cookie(
        SESSION_COOKIE,
        secret,
        max_age=credentials.SESSION_SECONDS,
        httponly=True,
        samesite="lax",
        secure="https" in (request.url.scheme, urlsplit(own_url(request)).scheme),
    )
