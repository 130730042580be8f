"""Going on after an import has failed, or the first was undone, with every choice kept."""

from contextlib import suppress
from typing import Any, BinaryIO

from rowcall.db.models import Import, ImportState, Project
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import Conflict, InvalidInput
from rowcall.domain.nouns import Lane, State
from rowcall.services.access import Access, Right
from rowcall.services.intake import previews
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
    options = failed.read_options | (read.model_dump(exclude_defaults=True) if read else {})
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


def options_for(
    file: BinaryIO, given: ReadOptions, kept: dict[str, Any], project: Project
) -> ReadOptions:
    """`given`, and the `kept` ones where they still apply.

    A mended file has often been saved another way. The reading that finds more of the project's
    columns wins, and UTF-8 or UTF-16 is never taken for a code page.
    """
    if not kept:
        return given
    chosen, kept = given.model_dump(exclude_defaults=True), dict(kept)
    best, most = given, -1
    with suppress(InvalidInput):
        detected = previews.look(file, given)
        most = _shared_columns(detected, project)
        if (detected.options.encoding or "").startswith("utf"):
            kept.pop("encoding", None)
    with suppress(InvalidInput):
        options = ReadOptions.model_validate(kept | chosen)
        if _shared_columns(previews.look(file, options), project) >= most:
            best = options
    return best


def _shared_columns(seen: previews.Preview, project: Project) -> int:
    return len(set(seen.head.column_names) & set(project.column_names))
