"""Where the rows of each earlier import begin."""

from collections import Counter

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_IMPORTS = sa.table(
    "imports",
    *map(sa.column, ("id", "project_id", "state", "first_row")),
    sa.column("counts", sa.JSON),
)


def upgrade() -> None:
    """A project's imports are read in the order of their ids, and rows are never removed."""
    connection, rows = op.get_bind(), Counter[int]()
    done = sa.select(_IMPORTS).filter_by(state="done").order_by(_IMPORTS.c.id)
    for record in connection.execute(done).all():
        added = record.counts.get("added_rows", 0)
        if added and record.first_row is None:
            this = sa.update(_IMPORTS).filter_by(id=record.id)
            connection.execute(this.values(first_row=rows[record.project_id] + 1))
        rows[record.project_id] += added
