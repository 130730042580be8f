import numpy as np

from rowcall.domain.nouns import Source
from rowcall.learning.task import Guesses, KnownLabels, LabeledRows


def known_labels(rows=(), labels=(), imported=0, skipped=()):
    """The first `imported` came with the file, and the others are answers."""
    rows, labels, skipped = (np.asarray(each, dtype=np.int64) for each in (rows, labels, skipped))
    from_file = {Source.IMPORTED: LabeledRows(rows[:imported], labels[:imported])}
    return KnownLabels(LabeledRows(rows[imported:], labels[imported:]), from_file, skipped)


def guesses_of(rows, labels, confidence=np.nan, is_rule=False):
    rows = np.asarray(rows, dtype=np.int64)
    labels, confidence = (np.broadcast_to(each, len(rows)) for each in (labels, confidence))
    return Guesses(rows, labels.astype(np.int64), confidence.astype(float), is_rule)
