"""Puts the web application together."""

from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from sqlalchemy import select

from rowcall.config import Config
from rowcall.db.database import Database
from rowcall.paths import STATIC
from rowcall.web import api, errors, pages
from rowcall.web.dependencies import Db
from rowcall.web.security import Guard


def create_app(config: Config, database: Database) -> FastAPI:
    # FastAPI's own description and pages are open to all, and load scripts from a CDN.
    app = FastAPI(title="Rowcall", version=version("rowcall"), openapi_url=None)
    app.state.config, app.state.database = config, database
    # SQLite has one writer at a time, and further threads would only wake each other.
    app.state.annotators_threads = ThreadPoolExecutor(1 if database.file else 10)
    errors.install(app)
    app.add_middleware(Guard)
    api.install(app)
    for router in pages.routers:
        app.include_router(router, include_in_schema=False)
    app.add_api_route("/healthz", healthz, tags=["Installation"])
    app.mount("/static", StaticFiles(directory=STATIC), name="static")
    return app


def healthz(database: Db) -> dict[str, str]:
    """Whether the web process can reach its database. Needs no token."""
    with database.read() as session:
        session.execute(select(1))
    return {"status": "ok"}
