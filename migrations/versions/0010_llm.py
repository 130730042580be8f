"""An LLM as a source of guesses."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "llm_uses",
        _project("llm_uses"),
        sa.Column("is_on", sa.Boolean, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("columns", sa.JSON, nullable=False),
        sa.Column("max_rows", sa.Integer, nullable=False),
        sa.Column("asked", sa.Integer, nullable=False),
        sa.Column("no_class", sa.Integer, nullable=False),
        sa.Column("refused", sa.Integer, nullable=False),
        sa.Column("is_idle", sa.Boolean, nullable=False),
        sa.Column("generation", sa.Integer),
        sa.Column("trouble", sa.Text),
        sa.Column("trouble_count", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("project_id", name="pk_llm_uses"),
    )
    op.create_table(
        "llm_replies",
        _project("llm_replies"),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("digest", sa.BigInteger, nullable=False),
        sa.Column("class_id", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "model", "digest", name="pk_llm_replies"),
        sqlite_with_rowid=False,
    )


def _project(table: str) -> sa.Column[int]:
    key = sa.ForeignKey("projects.id", name=f"fk_{table}_project_id", ondelete="CASCADE")
    return sa.Column("project_id", sa.Integer, key, nullable=False)
