from sqlalchemy.dialects import postgresql, sqlite

from rowcall.db.models.base import Base


def insert_for(dialect: str, model: type[Base]) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT, which both databases have and SQLAlchemy keeps apart."""
    return sqlite.insert(model) if dialect == "sqlite" else postgresql.insert(model)
