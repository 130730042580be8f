"""Former names of classes, the keys of undos and skips, and who was given which row."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_REASONS = ("start", "doubt", "audit", "overlap", "recheck", "second_look", "unasked")


def upgrade() -> None:
    op.add_column(
        "classes", sa.Column("former_names", sa.JSON(), nullable=False, server_default="[]")
    )
    _create_for_each_user("spent_keys", sa.Column("key", sa.Text(), nullable=False))
    _create_for_each_user(
        "handouts",
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column(
            "reason",
            sa.Enum(*_REASONS, name="askreason", native_enum=False, length=20),
            nullable=False,
        ),
    )
    # Only an undo or a skip led to these, which is no proof that the queue gave the row.
    op.execute("DELETE FROM leases WHERE reason = 'unasked'")
    for asked in (
        # The first answer tells why: a change of it carries the reason of the row's first ask.
        "answers WHERE kind = 'answer' AND reason <> 'unasked' ORDER BY id",
        "leases WHERE true",  # SQLite needs a WHERE before ON CONFLICT.
    ):
        op.execute(
            'INSERT INTO handouts (project_id, user_id, "row", reason) '
            f'SELECT project_id, user_id, "row", reason FROM {asked} ON CONFLICT DO NOTHING'
        )


def _create_for_each_user(table: str, key: sa.Column, *others: sa.Column) -> None:
    op.create_table(
        table,
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        key,
        *others,
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f(f"fk_{table}_project_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f(f"fk_{table}_user_id")),
        sa.PrimaryKeyConstraint("project_id", "user_id", key.name, name=op.f(f"pk_{table}")),
        sqlite_with_rowid=False,
    )
