"""Rows are certified in batches, so that good old rows cannot hide bad new ones."""

from collections.abc import Iterable

from rowcall.domain.audit import AuditProgress


def open_batches(audits: Iterable[AuditProgress], size: int) -> list[range]:
    """The runs of rows whose labels are not frozen. Appends join until an audit of them begins."""
    frozen = sorted((each.rows.start, each.rows.stop) for each in audits if each.is_running)
    edges = [0, *(edge for pair in frozen for edge in pair), size]
    return [each for each in map(range, edges[::2], edges[1::2]) if each]


def next_attempt(audits: Iterable[AuditProgress], batch: range) -> int:
    """A batch takes over the spent risk of any that it has rows in common with."""
    spent = (
        each.attempt
        for each in audits
        if each.is_spent and each.rows.start < batch.stop and batch.start < each.rows.stop
    )
    return max(spent, default=0) + 1
