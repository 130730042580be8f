"""The browser pages."""

from fastapi import APIRouter

from app.web.pages import accounts, docs, label, new_project, projects

# `/projects/new` comes before `/projects/{project_id}`.
routers: list[APIRouter] = [page.router for page in (accounts, docs, new_project, projects, label)]
