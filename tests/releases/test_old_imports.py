"""Release 0.1.0 kept neither a failed file nor a trace of what a file held."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.importing import change, imported
from tests.support.project import Project, ok
from tests.support.server import Server
from tests.support.tables import animals, to_csv


def test_a_failed_project_takes_a_file_and_an_old_file_is_known_again(tmp_path):
    backup = Path(__file__).with_name("0.1.0-every-state.db.gz")
    (tmp_path / "old.db").write_bytes(gzip.decompress(backup.read_bytes()))
    with closing(sqlite3.connect(tmp_path / "old.db")) as old, old:
        old.executescript("""
            UPDATE imports SET state = 'failed', upload_id = NULL WHERE project_id >= 14;
            UPDATE projects SET state = 'failed', detail = 'A fault.' WHERE id >= 14;
        """)
    server = Server(tmp_path)
    assert server.run("restore", "old.db").returncode == 0

    with server:
        failed, grown = (Project(server.client("owner"), each) for each in (14, 1))
        imported(failed, "/rows", animals(50)[0])
        assert (failed.get()["state"], failed.get()["rows"]) == ("labeling", 50)

        ok(change(grown, id_column=None))
        names = grown.get()["columns"]
        content = to_csv(names, [[row[name] for name in names] for row in grown.export()])
        assert imported(grown, "/rows", content)["counts"]["known_rows"] == grown.get()["rows"]
