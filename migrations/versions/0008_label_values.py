"""What the owner says that values in the label column mean."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column(
        "projects", sa.Column("label_values", sa.JSON(), nullable=False, server_default="{}")
    )
