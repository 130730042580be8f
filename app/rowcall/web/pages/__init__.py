"""The browser pages."""

from fastapi import APIRouter

from rowcall.web.pages import (
    accounts,
    admin,
    docs,
    exports,
    label,
    maps,
    new_project,
    projects,
    review,
    rows,
    rules,
    settings,
    settings_classes,
    settings_data,
    settings_llm,
    settings_suggestions,
    settings_team,
)

# `/projects/new` comes before `/projects/{project_id}`.
_PAGES = (accounts, admin, docs, new_project, label, projects, exports, rows, maps, review, rules)
_SETTINGS = (
    settings,
    settings_classes,
    settings_data,
    settings_llm,
    settings_suggestions,
    settings_team,
)
routers: list[APIRouter] = [page.router for page in (*_PAGES, *_SETTINGS)]
