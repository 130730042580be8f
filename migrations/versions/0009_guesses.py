"""Suggestions and rules."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("projects", sa.Column("suggestion_column", sa.Text))
    op.add_column("projects", sa.Column("suggestion_confidence_column", sa.Text))
    op.add_column("audits", sa.Column("round", sa.Integer, nullable=False, server_default="0"))
    op.add_column("audits", sa.Column("dropped", sa.Text))
    former = sa.Column("former_suggestion_columns", sa.JSON, nullable=False, server_default="[]")
    op.add_column("projects", former)
    kind = sa.Enum("suggestions", "llm", "rule", native_enum=False, length=20)
    op.create_table(
        "guess_sources",
        sa.Column("id", sa.Integer, nullable=False),
        _owner("guess_sources", "project_id", "projects"),
        sa.Column("kind", kind, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("derived_rows", sa.Integer),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("conditions", sa.JSON, nullable=False),
        sa.Column("class_id", sa.Integer),
        sa.Column("is_suspended", sa.Boolean, nullable=False),
        sa.Column("excused", sa.Integer, nullable=False),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("read_as", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_guess_sources"),
        sa.UniqueConstraint(
            "project_id", "kind", "name", name="uq_guess_sources_project_id_kind_name"
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "guess_chunks",
        _owner("guess_chunks", "source_id", "guess_sources"),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("guesses", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("source_id", "number", name="pk_guess_chunks"),
    )


def _owner(table: str, column: str, of: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{of}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Integer, key, nullable=False)
