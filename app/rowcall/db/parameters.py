"""Placeholders for statements that are built once: building one costs more than running it."""

from sqlalchemy import BindParameter, bindparam

PROJECT: BindParameter[int] = bindparam("project")
USER: BindParameter[int] = bindparam("user")
NOW: BindParameter[float] = bindparam("now")
ROWS: BindParameter[list[int]] = bindparam("rows", expanding=True)
