"""Rows are certified in batches, so that good old rows cannot hide bad new ones."""

from collections.abc import Collection, Iterable

from rowcall.domain.audit import AuditProgress


def open_batches(audits: Collection[AuditProgress], size: int, stop: int = 0) -> list[range]:
    """Those whose labels are not frozen. Appends join the last, unless it was ever certified.

    `stop` is the number of rows that there were when an owner stopped the search.
    """
    frozen = {each.rows for each in audits if each.is_running}
    kept = frozen | {each.rows for each in audits if each.proof}
    stop = 0 if any(stop in rows for rows in kept) else min(stop, size)
    edges = sorted({0, stop, size, *(edge for rows in kept for edge in (rows.start, rows.stop))})
    return [each for each in map(range, edges, edges[1:], strict=False) if each not in frozen]


def next_attempt(audits: Iterable[AuditProgress], batch: range) -> int:
    """A batch takes over the spent risk of any that it has rows in common with."""
    spent = (
        each.attempt
        for each in audits
        if each.is_spent and each.rows.start < batch.stop and batch.start < each.rows.stop
    )
    return max(spent, default=0) + 1
