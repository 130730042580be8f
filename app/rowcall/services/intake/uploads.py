"""Uploaded files, staged in the database until a worker has read them."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import BinaryIO, cast

from sqlalchemy import select

from rowcall.db.database import Database
from rowcall.db.deletion import delete_gently
from rowcall.db.models import Import, ImportState, Upload, UploadChunk
from rowcall.domain.errors import NotFound, Unavailable
from rowcall.services.people.credentials import Caller

_CHUNK_BYTES = 2**21
_KEPT_SECONDS = 24 * 3600
_COPIES = 3
"""The staged file, its rows and their search index."""
_SPARE_BYTES = 2**25


def tidy_name(filename: str) -> str:
    return filename.replace("\0", "")[:200]


def stage(database: Database, caller: Caller | None, filename: str, file: BinaryIO) -> Upload:
    _check_room(database, file.seek(0, os.SEEK_END))
    upload = Upload(user_id=caller and caller.id, filename=tidy_name(filename))
    with database.write() as session:
        session.add(upload)
    file.seek(0)
    for position, content in enumerate(iter(partial(file.read, _CHUNK_BYTES), b"")):
        with database.write() as session:
            session.add(UploadChunk(upload_id=upload.id, position=position, content=content))
    return upload


def _check_room(database: Database, size: int) -> None:
    """A file that filled the disk would stop every annotator, and deleting it needs room too."""
    if database.file is None:
        return
    needed, free = _COPIES * size + _SPARE_BYTES, shutil.disk_usage(database.file.parent).free
    if needed > free:
        raise Unavailable(
            f"The server's disk is too full for this file, which needs about {needed >> 20:,} MB "
            f"where {free >> 20:,} MB are free. Free some space and try again."
        )


def find_own(database: Database, caller: Caller, upload_id: int) -> Upload:
    with database.read() as session:
        upload = session.get(Upload, upload_id)
        used = session.scalar(select(Import.id).filter_by(upload_id=upload_id))
    if upload is None or upload.user_id != caller.id or used:
        raise NotFound("This upload has been used or has expired. Choose the file again.")
    return upload


@contextmanager
def opened(database: Database, upload_id: int) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as file:
        for position in count():
            with database.read() as session:
                chunk = session.get(UploadChunk, (upload_id, position))
            if chunk is None:
                break
            file.write(chunk.content)
        file.seek(0)
        yield cast(BinaryIO, file)


def discard_unneeded(database: Database) -> None:
    """Those that have been read, and after a day those that were never used or were given up."""
    waiting = select(Import.id).filter_by(upload_id=Upload.id, state=ImportState.PENDING).exists()
    used = select(Import.id).filter_by(upload_id=Upload.id, is_given_up=False).exists()
    old = Upload.created_at < time.time() - _KEPT_SECONDS
    with database.read() as session:
        ids = session.scalars(select(Upload.id).where(~waiting, used | old)).all()
    if ids:
        delete_gently(database, UploadChunk, UploadChunk.upload_id.in_(ids), at_a_time=4)
        delete_gently(database, Upload, Upload.id.in_(ids), at_a_time=100)
