"""Runs a file's reader in a process of its own, under a memory cap. This needs Linux."""

import fcntl
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from multiprocessing import Pipe, forkserver, get_context
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import BinaryIO

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput, Unavailable
from rowcall.tables.formats.base import SHORT_OF_MEMORY, out_of_memory
from rowcall.tables.isolation import memory_cap

# Each reader runs the `rowcall` script's imports again, which is free once they are loaded.
forkserver.set_forkserver_preload(["rowcall.tables.isolation.preload", "rowcall.cli.main"])
# Starting a process polls all the others, and of two threads only one can read an exit status.
_processes = threading.Lock()


def warm_up() -> None:
    # Or the fork server would import from the working directory.
    os.environ["PYTHONSAFEPATH"] = "1"
    forkserver.ensure_running()


def run[Item](
    task: Callable[[BinaryIO, BinaryIO], Iterator[Item]], source: BinaryIO, target: BinaryIO
) -> Generator[Item]:
    """What `task` yields from two files on disk. Closing the iterator kills the child."""
    (replies, their_replies), (their_lifeline, lifeline) = Pipe(False), Pipe(False)
    with replies, lifeline:
        with ExitStack() as theirs:
            # A connection is how multiprocessing hands a descriptor over.
            files = [Connection(os.dup(file.fileno())) for file in (source, target)]
            ends = map(theirs.enter_context, (their_replies, their_lifeline, *files))
            process = _start(task, limits.READER_BYTES, *ends)
        while True:
            try:
                reply = replies.recv()
            except EOFError, OSError:
                raise _cause_of_death(process) from None
            if isinstance(reply, StopIteration):
                return
            if isinstance(reply, Exception):
                raise reply
            yield reply


def _start(*args: object) -> BaseProcess:
    with _processes:
        try:
            process: BaseProcess = get_context("forkserver").Process(target=_main, args=args)
            process.start()
        except OSError, EOFError:  # The fork server is dying, or has no place for its socket.
            process = get_context("spawn").Process(target=_main, args=args)
            process.start()
    return process


def _cause_of_death(process: BaseProcess) -> Exception:
    with _processes:
        process.join()
    status = process.exitcode or 0
    if -status in (signal.SIGINT, signal.SIGTERM):
        return Unavailable("The server was told to stop reading the file. Try again.")
    if -status == signal.SIGKILL:  # Not the cap's doing, so the file may be blameless.
        return Unavailable(SHORT_OF_MEMORY)
    if -status == signal.SIGABRT:
        return out_of_memory()
    return InvalidInput(
        f"The file made its reader crash (status {status}). It is damaged, or needs more memory "
        "than the server has. Write it again, or split it."
    )


def _main(
    task: Callable[[BinaryIO, BinaryIO], Iterator[object]],
    spare_bytes: int,
    replies: Connection,
    lifeline: Connection,
    *files: Connection,
) -> None:
    for fatal in (signal.SIGINT, signal.SIGIO):
        signal.signal(fatal, signal.SIG_DFL)
    # When the parent's end closes, the kernel sends SIGIO, which kills even a busy Rust or C++.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if lifeline.poll():
        return
    memory_cap.impose(spare_bytes)
    # Opened anew, or reading would move the parent's position in the file.
    source, target = (Path(f"/proc/self/fd/{file.fileno()}") for file in files)
    last: Exception = StopIteration()
    try:
        with source.open("rb") as reading, target.open("wb") as writing:
            for item in task(reading, writing):
                replies.send(item)
    except (InvalidInput, OSError, MemoryError) as error:
        last = error.with_traceback(None)  # Frees what the reader held.
    replies.send(last)
