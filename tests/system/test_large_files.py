"""A file that unfolds costs only its own import."""

import io
from contextlib import suppress

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import peak_mb
from tests.support.project import Project, ok, refusal, upload
from tests.support.server import Server
from tests.support.tables import CLASSES, animals


def bomb(harmless_rows):
    """About a kilobyte, with one list of 60 million items. A preview stops before row 3,000."""
    items = 60_000_000
    ends = pa.array([*range(harmless_rows + 1), items], pa.int32())
    # Enough empty rows after it that the average row looks small.
    ends = pa.concat_arrays([ends, pa.repeat(ends[-1], 1000)])
    lists = pa.ListArray.from_arrays(ends, pa.repeat(pa.scalar(7, pa.int8()), items))
    file = io.BytesIO()
    pq.write_table(pa.table({"tags": lists}), file, row_group_size=3000)
    return file.getvalue()


def test_a_tiny_file_that_unfolds_is_refused_and_harms_nobody(tmp_path):
    content, _ = animals(3000)
    with Server(tmp_path) as server:
        api = server.client("owner", admin=True)
        Project.create(api, content, classes=CLASSES)  # Both have then loaded their libraries.
        worker = server.worker()
        before = peak_mb(worker.pid)

        at_once = refusal(upload(api, bomb(1), classes=CLASSES), 413)
        late, beside = (
            Project(api, ok(upload(api, file, classes=CLASSES)).json()["id"])
            for file in (bomb(3000), content)
        )

        failed = late.settle()
        assert beside.settle()["state"] == "labeling"
        assert len(beside.lease(1)) == 1
        assert "needs more memory" in at_once
        assert (failed["state"], failed["detail"]) == ("failed", at_once)
        assert server.worker() == worker
        assert peak_mb(worker.pid) < before + 100
        assert peak_mb(server.process.pid) < 300


def test_files_are_read_after_every_child_of_the_server_was_killed(tmp_path):
    content, _ = animals()
    with Server(tmp_path) as server:
        api = server.client("owner", admin=True)
        Project.create(api, content, classes=CLASSES)
        children = psutil.Process(server.process.pid).children()
        assert children[0] == server.worker()

        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()

        assert Project.create(api, content, classes=CLASSES).get()["state"] == "labeling"
