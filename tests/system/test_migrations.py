import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from app.config import Config
from app.db.migrate import open_database
from app.db.models import Base
from app.domain.errors import Conflict


def test_the_migrations_build_what_the_models_describe(tmp_path):
    with open_database(Config(data_dir=tmp_path)).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_newer_version_is_refused(tmp_path):
    with open_database(Config(data_dir=tmp_path)).write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(Conflict, match="newer Rowcall"):
        open_database(Config(data_dir=tmp_path))
