"""Imports that are repeated on purpose, come from a column, or have been undone."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for table, name in (("imports", "again"), ("handouts", "is_void")):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("imports", sa.Column("column_change", sa.JSON))
    op.add_column("imports", sa.Column("undone_generation", sa.Integer))
