import io
import threading

from rowcall.config import Config
from rowcall.db.migrate import open_database
from rowcall.domain.columns import ReadOptions
from rowcall.services.intake import new_projects, previews, readings
from rowcall.services.people import accounts, credentials
from tests.support.server import wait_for
from tests.support.tables import animals


def test_of_many_changes_of_options_only_the_last_is_read_whole(tmp_path, monkeypatch):
    database = open_database(Config(data_dir=tmp_path))
    with database.write() as session:
        user = accounts.ensure_user(session, "owner", admin=True)
        caller = credentials.Caller(user.id, user.name, True, 0)
    upload_id = new_projects.stage_file(database, caller, "t.csv", io.BytesIO(animals(3000)[0]))
    look, begun, go_on, read_whole = previews.look, threading.Event(), threading.Event(), []

    def held_up(file, options, **how):
        if how:
            read_whole.append(options.encoding)
            begun.set()
            go_on.wait()
        return look(file, options, **how)

    monkeypatch.setattr(previews, "look", held_up)
    for encoding in ("utf-8", "cp1250", "cp1251", "cp1252", "cp1252"):
        reading = readings.of(database, caller, upload_id, ReadOptions(encoding=encoding))
        assert not reading.wait(0)
        begun.wait()
    go_on.set()
    wait_for(lambda: reading.wait(1), "the whole file")
    readings.forget(upload_id)

    assert (read_whole, len(reading.seen.head)) == (["utf-8", "cp1252"], 3000)
