"""The goal of finding the rows of one class."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    for column in (
        sa.Column("sought_class_id", sa.Integer),
        sa.Column("target_recall", sa.Double, nullable=False, server_default="0.95"),
        sa.Column("stopped_rows", sa.Integer, nullable=False, server_default="0"),
        sa.Column("rare_class_id", sa.Integer),
    ):
        op.add_column("projects", column)
