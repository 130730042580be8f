"""The append-only log of answers, and the label that it gives each row."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from sqlalchemy import Executable, delete, exists, insert, select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, AnswerKind, Import, ImportState, Project, RowLabel
from rowcall.db.parameters import PROJECT, ROWS
from rowcall.db.upsert import insert_for
from rowcall.domain.nouns import AskReason, Lane, Source
from rowcall.services import progress
from rowcall.services.stores import audits, jobs
from rowcall.services.stores.classes import Classes


class Entry(NamedTuple):
    row: int
    kind: AnswerKind
    user_id: int | None
    class_id: int | None
    """None withdraws the user's answer, or the ruling."""
    reason: AskReason = AskReason.UNASKED
    key: str | None = None


class Label(NamedTuple):
    class_id: int
    source: Source


@dataclass
class RowHistory:
    """The entries that still stand for one row."""

    imported: int | None = None
    votes: dict[int, int] = field(default_factory=dict)
    """Class by user, oldest first."""
    answerers: set[int | None] = field(default_factory=set)
    """Users with an answer, also one that does not count just now."""
    last_answerer: int | None = None
    """Also after their undo."""
    combined: int | None = None
    ruling: int | None = None
    reason: AskReason = AskReason.UNASKED
    """Why the row was first asked."""

    def add(self, kind: AnswerKind, user_id: int | None, class_id: int | None) -> None:
        if kind == AnswerKind.RULING:
            self.ruling = class_id
        elif kind == AnswerKind.COMBINED:
            self.combined = class_id
        elif user_id is None:
            self.imported = class_id
        elif class_id != self.votes.get(user_id):
            self.combined = None
            if class_id is None:
                del self.votes[user_id]
            else:
                self.votes[user_id] = class_id

    @property
    def disputed(self) -> bool:
        return self.ruling is None and len(set(self.votes.values())) > 1

    def label(self) -> Label | None:
        """A ruling, or else people's answers, or else the file's label."""
        if self.ruling is not None:
            return Label(self.ruling, Source.HUMAN)
        if self.combined is not None and self.combined in self.votes.values():
            return Label(self.combined, Source.HUMAN)
        if self.votes:  # The majority, and the earliest in a tie.
            return Label(Counter(self.votes.values()).most_common(1)[0][0], Source.HUMAN)
        return None if self.imported is None else Label(self.imported, Source.IMPORTED)


IN_FORCE = Answer.import_id.is_(None) | (
    exists()
    .where(Import.id == Answer.import_id, Import.state == ImportState.DONE)
    .correlate(Answer)
)

_ENTRIES = (
    select(Answer.row, Answer.kind, Answer.user_id, Answer.class_id, Answer.reason)
    .where(Answer.project_id == PROJECT, Answer.row.in_(ROWS), IN_FORCE)
    # By row first, or SQLite walks the project's whole log in id order.
    .order_by(Answer.row, Answer.id)
)
_APPEND = insert(Answer)
_UNLABEL = delete(RowLabel).where(RowLabel.project_id == PROJECT, RowLabel.row.in_(ROWS))


class Log:
    """The log of some rows. Add entries, then `save`, all in the transaction that opened it."""

    def __init__(self, session: Session, project: Project, rows: Collection[int]) -> None:
        self._session, self._project = session, project
        self.classes = Classes(session, project.id)
        self.of: dict[int, RowHistory] = defaultdict(RowHistory)
        stored = session.connection().execute(_ENTRIES, {"project": project.id, "rows": list(rows)})
        for record in stored:
            self._apply(Entry(*record))
        self._new: list[Entry] = []
        self._before: dict[int, Label | None] = {}

    def add(self, entry: Entry) -> None:
        self._before.setdefault(entry.row, self.of[entry.row].label())
        self._new.append(entry)
        self._apply(entry)

    def save(self) -> None:
        if not self._new:
            return
        project = self._project
        stamp = {"project_id": project.id, "round": project.round}
        self._session.connection().execute(_APPEND, [each._asdict() | stamp for each in self._new])
        self.store_labels(self._before)
        changed = [row for row, label in self._before.items() if label != self.of[row].label()]
        if any(self._before[row] and self.of[row].reason == AskReason.AUDIT for row in changed):
            audits.withdraw(self._session, project, "An answer of its audit was changed.")
        if any(
            self.of[each.row].disputed and each.kind != AnswerKind.COMBINED for each in self._new
        ):
            jobs.request(self._session, project.id, Lane.REVIEW)
        if changed:
            progress.mark_changed(self._session, project)

    def store_labels(self, rows: Iterable[int]) -> None:
        connection, project_id = self._session.connection(), self._project.id
        labels = {row: self.of[row].label() for row in rows}
        present = [
            {"project_id": project_id, "row": row} | label._asdict() | self._standing(row)
            for row, label in labels.items()
            if label is not None
        ]
        if present:
            connection.execute(_upsert(connection.dialect.name), present)
        if absent := [row for row, label in labels.items() if label is None]:
            connection.execute(_UNLABEL, {"project": project_id, "rows": absent})

    def _standing(self, row: int) -> dict[str, int]:
        history = self.of[row]
        is_ruled = history.ruling is not None
        return {"votes": len(history.votes), "disputed": history.disputed, "ruled": is_ruled}

    def _apply(self, entry: Entry) -> None:
        history = self.of[entry.row]
        if entry.kind == AnswerKind.ANSWER:
            history.answerers.add(entry.user_id)
            history.last_answerer = entry.user_id
        elif entry.kind == AnswerKind.UNDO:
            history.answerers.discard(entry.user_id)
        if entry.user_id in self._project.set_aside and entry.kind != AnswerKind.RULING:
            return
        history.add(entry.kind, entry.user_id, self.classes.counts_as.get(entry.class_id or 0))
        if history.reason == AskReason.UNASKED or entry.reason == AskReason.AUDIT:
            history.reason = entry.reason


@cache
def _upsert(dialect: str) -> Executable:
    statement = insert_for(dialect, RowLabel)
    changes = {
        name: statement.excluded[name] for name in (*Label._fields, "votes", "disputed", "ruled")
    }
    upsert: Executable = statement.on_conflict_do_update(
        index_elements=["project_id", "row"], set_=changes
    )
    return upsert
