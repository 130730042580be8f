import numpy as np

from rowcall.domain.nouns import Source
from rowcall.learning.task import KnownLabels, LabeledRows


def known_labels(rows=(), labels=(), imported=0, skipped=()):
    """The first `imported` came with the file, and the others are answers."""
    rows, labels, skipped = (np.asarray(each, dtype=np.int64) for each in (rows, labels, skipped))
    from_file = {Source.IMPORTED: LabeledRows(rows[:imported], labels[:imported])}
    return KnownLabels(LabeledRows(rows[imported:], labels[imported:]), from_file, skipped)
