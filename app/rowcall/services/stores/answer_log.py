"""The append-only log of answers, and the label that it gives each row."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

from sqlalchemy import Executable, delete, exists, insert, select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, AnswerKind, Import, ImportState, Project, RowLabel
from rowcall.db.parameters import PROJECT, ROWS
from rowcall.db.upsert import insert_for
from rowcall.domain.nouns import AskReason, Lane, Standing
from rowcall.services import progress
from rowcall.services.stores import audits, jobs
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.row_history import Entry, Label, RowHistory

IN_FORCE = Answer.import_id.is_(None) | (
    exists()
    .where(Import.id == Answer.import_id, Import.state == ImportState.DONE)
    .correlate(Answer)
)

_ENTRIES = (
    select(Answer.row, Answer.kind, Answer.user_id, Answer.class_id, Answer.reason, Answer.edition)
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
            self._apply(Entry(*record[:-1]), record.edition)
        self._new: list[Entry] = []
        self._before: dict[int, tuple[Label | None, Standing]] = {}

    def add(self, entry: Entry) -> None:
        self._before.setdefault(entry.row, self._state(entry.row))
        self._new.append(entry)
        self._apply(entry, self.classes.edition)

    def is_answered(self, row: int) -> bool:
        """By a person who had all of today's classes to choose from."""
        return self._state(row)[1] != Standing.UNVERIFIED

    def save(self) -> None:
        if not self._new:
            return
        project = self._project
        stamp = {"project_id": project.id, "round": project.round, "edition": self.classes.edition}
        self._session.connection().execute(_APPEND, [each._asdict() | stamp for each in self._new])
        self.store_labels(self._before)
        changed = {row for row, before in self._before.items() if before != self._state(row)}
        if audited := sorted(filter(self._was_audited_otherwise, changed)):
            audits.withdraw(self._session, project, "An answer of its audit was changed.", audited)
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
            {"project_id": project_id, "row": row} | label._asdict() | self._facts(row)
            for row, label in labels.items()
            if label is not None
        ]
        if present:
            connection.execute(_upsert(connection.dialect.name), present)
        if absent := [row for row, label in labels.items() if label is None]:
            connection.execute(_UNLABEL, {"project": project_id, "rows": absent})

    def _state(self, row: int) -> tuple[Label | None, Standing]:
        history = self.of[row]
        is_current = history.edition >= self.classes.current_edition
        return history.label(), history.standing if is_current else Standing.UNVERIFIED

    def _was_audited_otherwise(self, row: int) -> bool:
        """A look is part of the audit's answer, not a change of it."""
        label, standing = self._before[row]
        return (
            standing != Standing.UNVERIFIED
            and self.of[row].reason == AskReason.AUDIT
            and label != self.of[row].label()
            and not any(e.row == row and e.reason == AskReason.SECOND_LOOK for e in self._new)
        )

    def _facts(self, row: int) -> dict[str, int | None]:
        history = self.of[row]
        return {
            "votes": len(history.votes),
            "disputed": history.disputed,
            "ruled": history.ruling is not None,
            "standing": history.standing.value,
            "edition": history.edition,
            "imported_class_id": history.imported,
        }

    def _apply(self, entry: Entry, edition: int) -> None:
        class_id = self.classes.counts_as.get(entry.class_id or 0)
        counts = entry.user_id not in self._project.set_aside or entry.kind == AnswerKind.RULING
        class_edition = self.classes.editions.get(class_id or 0, 0)
        self.of[entry.row].add(entry._replace(class_id=class_id), edition, class_edition, counts)


@cache
def _upsert(dialect: str) -> Executable:
    statement = insert_for(dialect, RowLabel)
    key = ["project_id", "row"]
    changes = {each.name: each for each in statement.excluded if each.name not in ("id", *key)}
    upsert: Executable = statement.on_conflict_do_update(index_elements=key, set_=changes)
    return upsert
