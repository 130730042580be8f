"""The process that reads a file."""

import io
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing import forkserver
from pathlib import Path

import psutil
import pytest

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, TooLarge, Unavailable
from rowcall.tables import loading
from tests.support.server import wait_for
from tests.tables import test_memory, test_workbook
from tests.tables.reading import read

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the child")

LONG_CSV = b"a,b\n" + b"1,x\n" * 1_000_000


def load(content, **options):
    return loading.load_table(io.BytesIO(content), ReadOptions(), **options)


def fork_server():
    return psutil.Process(forkserver._forkserver._forkserver_pid)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("platform", ["linux", "darwin"])
@pytest.mark.parametrize(
    "content",
    [
        "Title\n\nname;name\nZoë;1\nJosé;2\n".encode("cp1252"),
        b'{"a": 1}\n{"b": [2]}\n',
        test_memory.sheet_of(test_workbook.TABLE),
        test_memory.parquet_of([1.5, None]).getvalue(),
    ],
    ids=["csv", "jsonl", "xlsx", "parquet"],
)
def test_loading_gives_what_the_reader_finds(monkeypatch, content, platform):
    rows, reader = read(content)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        table, findings = load(content)
    assert [table.column_names, *(list(row.values()) for row in table.to_pylist())] == rows
    told = (reader.options, reader.notes, reader.format, reader.sheets, reader.set_aside)
    assert findings == loading.FileFacts(True, *told, reader.set_aside_notes)


def test_a_fault_keeps_its_words():
    with pytest.raises(InvalidInput, match="Line 3 opens a quote"):
        load(b'a,b\n1,2\n3,"4\n')


def test_progress_is_told_and_batches_keep_their_size():
    shares = []
    table, _ = load(LONG_CSV, on_progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < 0.9 < shares[-1] <= 1
    assert max(map(len, table.to_batches())) == 512


def test_an_upload_can_be_read_on_after_its_preview():
    with tempfile.SpooledTemporaryFile(max_size=2**30) as file:
        file.write(LONG_CSV)
        file.seek(0)
        start = file.read(10)
        assert len(loading.load_table(file, ReadOptions(), preview=True)[0]) == 2048
        assert start + file.read() == LONG_CSV


@pytest.mark.parametrize(
    ("blow", "error", "cause"),
    [
        (signal.SIGKILL, Unavailable, "short of memory"),
        (signal.SIGABRT, TooLarge, "needs more memory"),
        (signal.SIGSEGV, InvalidInput, "made its reader crash"),
        (signal.SIGTERM, Unavailable, "Try again"),
    ],
)
def test_a_readers_death_is_explained(blow, error, cause):
    def strike(_):
        for reader in fork_server().children():
            with suppress(psutil.NoSuchProcess):
                reader.send_signal(blow)

    with pytest.raises(error, match=cause):
        load(LONG_CSV, on_progress=strike)
    assert len(load(b"a\n1\n")[0]) == 1


def test_the_kernel_is_told_to_kill_the_reader_first():
    scores = []

    def look(_):
        if not scores:
            reader = max(fork_server().children(), key=lambda each: each.create_time())
            scores.append(Path(f"/proc/{reader.pid}/oom_score_adj").read_text())

    load(LONG_CSV, on_progress=look)
    assert scores == ["1000\n"]


def test_files_are_read_during_and_after_the_fork_servers_death():
    load(b"a\n1\n")
    server = fork_server()
    assert len(load(LONG_CSV, on_progress=lambda _: server.kill())[0]) == 1_000_000
    assert len(load(b"a\n1\n")[0]) == 1


PRELUDE = """
import io, resource, sys, psutil
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import TooLarge
from rowcall.tables.loading import load_table
file = io.BytesIO(sys.stdin.buffer.read())
"""


def python(code):
    return [sys.executable, "-c", PRELUDE + code]


STUCK = """
import os, tempfile
from rowcall.tables.isolation import child

def task(source, target):
    yield os.getpid()
    sum(range(10**13))  # Like a native call, this lets no other thread or handler run.

if __name__ == "__main__":
    for pid in child.run(task, tempfile.TemporaryFile(), tempfile.TemporaryFile()):
        print(pid, flush=True)
"""


def test_a_busy_reader_and_its_helpers_end_with_their_killed_parent(tmp_path):
    (script := tmp_path / "stuck.py").write_text(STUCK)
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        reader = int(parent.stdout.readline())
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert reader in [each.pid for each in family]
    wait_for(lambda: all(map(has_ended, family)), "their end")


def test_files_are_read_where_the_fork_server_has_no_place_for_its_socket(tmp_path):
    (folder := tmp_path / ("long" * 30)).mkdir()
    command = python("print(len(load_table(file, ReadOptions())[0]))")
    env = os.environ | {"TMPDIR": str(folder)}
    assert subprocess.check_output(command, input=b"a\n1\n", env=env) == b"1\n"


@pytest.mark.parametrize(("limit", "size"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_an_operators_lower_limit_holds_for_the_reader(limit, size):
    code = f"""
most = psutil.Process().memory_info().{size} + 250 * 2**20
resource.setrlimit(resource.{limit}, (most, most))
try:
    load_table(file, ReadOptions())
except TooLarge as error:
    print(error, len(load_table(io.BytesIO(b"a\\n1\\n"), ReadOptions())[0]))
"""
    sheet = test_memory.sheet_of([["text"], *([test_memory.LONG] for _ in range(30_000))])
    env = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    said = subprocess.check_output(python(code), input=sheet, env=env).decode()
    assert said.startswith("The file needs more memory")
    assert said.endswith(" 1\n")
