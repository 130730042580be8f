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

from sqlalchemy import exists, select, update
from sqlalchemy.orm import aliased

from rowcall.db.database import Database
from rowcall.db.deletion import delete_gently
from rowcall.db.models import Import, ImportState, Upload, UploadChunk
from rowcall.domain.errors import NotFound, Unavailable
from rowcall.services.people.credentials import Caller

_CHUNK_BYTES = 2**21
_KEPT_SECONDS = 24 * 3600
_KEPT_TO_MEND_SECONDS = 7 * _KEPT_SECONDS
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
    """Those that have been read or replaced, the unused after a day, the failed after a week."""
    reading, later = select(Import.id).where(Import.upload_id == Upload.id), aliased(Import)
    is_last = ~exists().where(
        later.project_id == Import.project_id, later.id > Import.id, later.column_change.is_(None)
    )
    is_recent = Upload.created_at > time.time() - _KEPT_TO_MEND_SECONDS
    is_mendable = (Import.state == ImportState.FAILED) & is_last & is_recent
    is_needed = reading.where((Import.state == ImportState.PENDING) | is_mendable).correlate(Upload)
    is_old = Upload.created_at < time.time() - _KEPT_SECONDS
    with database.read() as session:
        unneeded = select(Upload.id).where(~is_needed.exists(), reading.exists() | is_old)
        ids = session.scalars(unneeded).all()
    if ids:
        with database.write() as session:  # Or a retry could read what is left of one.
            lent = update(Import).where(Import.upload_id.in_(ids))
            session.execute(lent.filter_by(state=ImportState.FAILED).values(upload_id=None))
            retried = session.scalars(select(Import.upload_id).filter_by(state=ImportState.PENDING))
            ids = list(set(ids) - set(retried))
        delete_gently(database, UploadChunk, UploadChunk.upload_id.in_(ids), at_a_time=4)
        delete_gently(database, Upload, Upload.id.in_(ids), at_a_time=100)
