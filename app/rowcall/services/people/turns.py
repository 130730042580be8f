"""Changes to who can sign in, and to who owns a project, happen one at a time."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

_POSTGRES_LOCK = 7_260_002


def take_turn(session: Session) -> None:
    """Until the transaction ends. Call it before reading what the change depends on."""
    if session.get_bind().dialect.name == "postgresql":  # On SQLite all writers take turns.
        session.execute(select(func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
