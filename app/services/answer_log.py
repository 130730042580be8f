"""Reads the append-only log of answers, and keeps each row's label in step with it."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import Executable, bindparam, delete, insert, select, update
from sqlalchemy.orm import Session

from app.db.models import Answer, AnswerKind, RowLabel
from app.domain.nouns import AskReason, Source

Label = tuple[int, Source]


@dataclass
class RowHistory:
    """The entries that still stand for one row."""

    imported: int | None = None
    votes: dict[int, int] = field(default_factory=dict)
    """Class by user, oldest first."""
    reason: AskReason = AskReason.UNASKED

    def add(
        self, kind: AnswerKind, user_id: int | None, class_id: int | None, reason: AskReason
    ) -> None:
        if kind == AnswerKind.IMPORTED or user_id is None:
            self.imported = class_id
        elif class_id is None:
            self.votes.pop(user_id, None)
        else:
            self.votes[user_id] = class_id
            self.reason = reason

    def label(self) -> Label | None:
        """The majority of people, the earliest in a tie, and otherwise the file's label."""
        if self.votes:
            return Counter(self.votes.values()).most_common(1)[0][0], Source.HUMAN
        return None if self.imported is None else (self.imported, Source.IMPORTED)


_ENTRIES = (
    select(Answer.row, Answer.kind, Answer.user_id, Answer.class_id, Answer.reason)
    .where(
        Answer.project_id == bindparam("project_id"),
        Answer.row.in_(bindparam("rows", expanding=True)),
    )
    # By row first, or SQLite walks the project's whole log in id order.
    .order_by(Answer.row, Answer.id)
)
_THE_ROW = (RowLabel.project_id == bindparam("project"), RowLabel.row == bindparam("number"))
_NEW_LABEL = insert(RowLabel).values(project_id=bindparam("project"), row=bindparam("number"))
_CHANGED_LABEL = update(RowLabel).where(*_THE_ROW)
_NO_LABEL = delete(RowLabel).where(*_THE_ROW)


def histories(session: Session, project_id: int, rows: Collection[int]) -> dict[int, RowHistory]:
    found: dict[int, RowHistory] = defaultdict(RowHistory)
    entries = session.connection().execute(_ENTRIES, {"project_id": project_id, "rows": list(rows)})
    for row, kind, user_id, class_id, reason in entries:
        found[row].add(kind, user_id, class_id, reason)
    return found


def store_labels(
    session: Session, project_id: int, changes: dict[int, tuple[Label | None, Label | None]]
) -> None:
    """`changes` holds each row's label before and after."""
    batches: dict[Executable, list[dict[str, object]]] = defaultdict(list)
    for row, (before, after) in changes.items():
        place: dict[str, object] = {"project": project_id, "number": row}
        if after is not None and after != before:
            statement: Executable = _NEW_LABEL if before is None else _CHANGED_LABEL
            batches[statement].append(place | {"class_id": after[0], "source": after[1]})
        elif after != before:
            batches[_NO_LABEL].append(place)
    for statement, records in batches.items():
        session.connection().execute(statement, records)
