"""How far each label has been checked, and which classes an answer could choose from."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_SINGLE, _SETTLED = 1, 5


def upgrade() -> None:
    op.add_column(
        "projects", sa.Column("second_look", sa.Boolean, nullable=False, server_default=sa.true())
    )
    for table, name in (
        ("classes", "edition"),
        ("answers", "edition"),
        ("row_labels", "edition"),
        ("row_labels", "standing"),
    ):
        op.add_column(table, sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    op.add_column("row_labels", sa.Column("imported_class_id", sa.Integer))
    op.execute("UPDATE row_labels SET imported_class_id = class_id WHERE source = 'imported'")
    op.execute(f"""
        UPDATE row_labels SET
            standing = CASE WHEN ruled OR votes > 2 OR (votes = 2 AND NOT disputed)
                THEN {_SETTLED} ELSE {_SINGLE} END,
            imported_class_id = (
                SELECT CASE WHEN heir.retired THEN NULL ELSE heir.id END
                FROM answers
                JOIN classes given ON given.id = answers.class_id
                JOIN classes heir ON heir.id = coalesce(given.merged_into, given.id)
                WHERE answers.project_id = row_labels.project_id
                    AND answers."row" = row_labels."row" AND answers.kind = 'imported'
                ORDER BY answers.id DESC LIMIT 1
            )
        WHERE source = 'human'
    """)
