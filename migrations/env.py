"""Alembic's entry point. `rowcall.db.migrate` passes the connection."""

from alembic import context

from rowcall.db.models import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
