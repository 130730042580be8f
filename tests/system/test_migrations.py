import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from rowcall.config import Config
from rowcall.db import migrate
from rowcall.db.migrate import open_database
from rowcall.db.models import Base
from rowcall.domain.errors import Conflict
from rowcall.paths import MIGRATIONS
from rowcall.services.intake.demo import CLASSES, add_demo
from rowcall.services.people import accounts


def test_the_migrations_build_what_the_models_describe(tmp_path):
    with open_database(Config(data_dir=tmp_path)).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_newer_version_is_refused(tmp_path):
    with open_database(Config(data_dir=tmp_path)).write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(Conflict, match="newer Rowcall"):
        open_database(Config(data_dir=tmp_path))


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    def add(code):
        current, later = migrate.known_versions()[-1], shutil.copytree(MIGRATIONS, tmp_path / "m")
        (later / "versions/9000_later.py").write_text(
            f"from alembic import op\nrevision, down_revision = '9000', '{current}'\n"
            f"def upgrade():\n    {code}"
        )
        monkeypatch.setattr(migrate, "MIGRATIONS", later)
        return current

    return add


def test_an_upgrade_backs_the_database_up_first(tmp_path, add_migration):
    with open_database(Config(data_dir=tmp_path)).write() as session:
        accounts.ensure_user(session, "before")
    current = add_migration("op.execute('UPDATE users SET name = 1')")

    open_database(Config(data_dir=tmp_path))

    for file, name in (("rowcall.db", "1"), (f"before-upgrade-{current}.db", "before")):
        with closing(sqlite3.connect(tmp_path / file)) as connection:
            assert connection.execute("SELECT name FROM users").fetchall() == [(name,)]


def test_an_upgrade_that_rebuilds_a_table_keeps_the_records_that_depend_on_it(
    tmp_path, add_migration
):
    add_demo(open_database(Config(data_dir=tmp_path)))
    add_migration("with op.batch_alter_table('projects', recreate='always'): pass")

    with open_database(Config(data_dir=tmp_path)).read() as session:
        assert session.scalar(text("SELECT count(*) FROM classes")) == len(CLASSES)
        assert session.scalar(text("PRAGMA foreign_keys")) == 1


def test_an_upgrade_that_leaves_orphans_is_undone(tmp_path, add_migration):
    database = open_database(Config(data_dir=tmp_path))
    add_demo(database)
    current = add_migration("op.execute('DELETE FROM projects')")

    with pytest.raises(Conflict, match="Nothing was changed"):
        open_database(Config(data_dir=tmp_path))

    with database.engine.connect() as connection:
        assert migrate.stored_version(connection) == current
        assert connection.scalar(text("SELECT count(*) FROM projects")) == 1
