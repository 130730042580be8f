"""Going on after an import has failed, or the first was undone, with every choice kept."""

from typing import Any

from rowcall.db.models import Import, ImportState
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import Lane, State
from rowcall.services.access import Access, Right
from rowcall.services.managing import imports
from rowcall.services.stores import jobs


def start(access: Access) -> None:
    """Have a worker read the pending import."""
    project = access.project
    if not project.row_count:
        project.state, project.detail = State.IMPORTING, "The file is being read."
    jobs.request(access.session, project.id, Lane.IMPORT)


def read_again(access: Access, read: ReadOptions | None = None) -> None:
    """The last import's kept file, with today's classes and columns."""
    access.require_to_change(Right.MANAGE)
    if (failed := imports.to_retry(access)) is None:
        raise Conflict("No file is kept to be read again. Send the mended file.")
    options = failed.read_options | (read.model_dump(exclude_unset=True) if read else {})
    if failed is imports.last(access):
        failed.state, failed.detail, failed.progress = ImportState.PENDING, "", 0
        failed.read_options, failed.is_given_up = options, False
    else:  # Imports are read, and undone, in the order of their ids.
        same = ("project_id", "upload_id", "filename", "labels_only", "again")
        access.session.add(Import(read_options=options, **{n: getattr(failed, n) for n in same}))
        failed.upload_id = None
    start(access)


def kept_options(access: Access) -> dict[str, Any]:
    """Those chosen for the file that the next file of rows replaces, if it replaces one."""
    last, project = imports.last_file(access), access.project
    if last.state == ImportState.FAILED and not last.labels_only:
        return last.read_options
    if project.row_count:
        return {}
    undone = imports.NEWEST_FIRST.filter_by(first_row=1).with_only_columns(Import.read_options)
    return access.session.scalar(undone.limit(1), {"project": project.id}) or {}
