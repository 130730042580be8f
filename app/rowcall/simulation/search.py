"""How much of a sought class a simulated search has truly found."""

from collections.abc import Sequence

import numpy as np

from rowcall.domain.classes import class_key
from rowcall.domain.errors import InvalidInput, listed
from rowcall.learning.arrays import Ints
from rowcall.simulation.annotators import Annotators
from rowcall.simulation.plan import Search


def sought_class(name: str | None, classes: Sequence[str]) -> int | None:
    if name is None:
        return None
    keys = list(map(class_key, classes))
    if class_key(name) not in keys:
        raise InvalidInput(f"There is no class {listed([name])}. There are {listed(classes)}.")
    return keys.index(class_key(name))


def measure_search(people: Annotators, truth: Ints, sought: int, target: float) -> Search:
    """A row counts from the answer that put it in the class, and never if a slip lost it."""
    answers = people.known.answers
    rows = answers.rows[(answers.labels == sought) & (truth[answers.rows] == sought)]
    times, size = np.sort(people.labeled_at[rows]).tolist(), int((truth == sought).sum())
    curve = [(time, count / size) for count, time in enumerate(times, 1)]
    return Search(
        class_rows=size,
        found=len(rows),
        recall=len(rows) / size if size else 1,
        labels_to_target=next((time for time, recall in curve if recall >= target), None),
        curve=curve,
    )
