"""The starting labels and the budget of answers, which every method has."""

from rowcall.domain.method_settings.base import MethodSettings
from rowcall.learning.task import KnownLabels, Task

BUDGET_SPENT = "The budget of answers is spent."


def budget_left(task: Task, settings: MethodSettings, known: KnownLabels) -> int:
    """How many more answers may be asked for, missing starting labels included."""
    most = settings.most_labels(len(task.pool), known.external_count)
    looks = 0 if settings.budget is None else known.look_count
    return max(0, most - len(known.rows) - looks)


def collecting(answered: int, needed: int) -> str:
    return f"Collecting starting labels: {answered:,} of {needed:,}."
