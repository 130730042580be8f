"""What the entries of the log amount to for one row."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rowcall.db.models import AnswerKind
from rowcall.domain.looks import agreed, standing_of
from rowcall.domain.nouns import AskReason, Source, Standing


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


class Vote(NamedTuple):
    user_id: int
    class_id: int | None
    """None while its class is retired."""
    edition: int
    is_look: bool = False
    """A second or third look, which stands beside the same person's earlier answer."""
    class_edition: int = 0


@dataclass
class RowHistory:
    imported: int | None = None
    answerers: set[int | None] = field(default_factory=set)
    """Users with an answer to undo, also one that does not count just now."""
    combined: int | None = None
    reason: AskReason = AskReason.UNASKED
    """Why the row was first asked."""
    _votes: list[Vote] = field(default_factory=list)
    _ruling: Vote | None = None

    def add(self, entry: Entry, edition: int, class_edition: int, counts: bool) -> None:
        """The entry has the class that it means today. It does not count while it is set aside."""
        if entry.kind == AnswerKind.ANSWER:
            self.answerers.add(entry.user_id)
        elif entry.kind == AnswerKind.UNDO and len(self._places_of(entry.user_id)) < 2:
            self.answerers.discard(entry.user_id)
        if not counts:
            return
        is_look = entry.reason == AskReason.SECOND_LOOK
        vote = Vote(entry.user_id or 0, entry.class_id, edition, is_look, class_edition)
        if entry.kind == AnswerKind.RULING:
            self._ruling = vote if entry.class_id else None
        elif entry.kind == AnswerKind.COMBINED:
            self.combined = entry.class_id
        elif entry.user_id is None:
            self.imported = entry.class_id
        else:
            self._take(vote, is_undo=entry.kind == AnswerKind.UNDO)
        if entry.reason == AskReason.AUDIT or (self.reason == AskReason.UNASKED and not is_look):
            self.reason = entry.reason

    def _take(self, vote: Vote, is_undo: bool) -> None:
        """An undo is of the person's last vote, and a change of mind is of their looks too."""
        own, before = self._places_of(vote.user_id), [each.class_id for each in self._votes]
        if is_undo:
            self._votes = [each for place, each in enumerate(self._votes) if place not in own[-1:]]
        elif vote.is_look and any(each.edition == vote.edition for each in self._votes):
            self._votes.append(vote)
        elif not own or self._votes[own[-1]].edition < vote.edition:
            self._votes.append(vote._replace(is_look=False))
        elif self._votes[own[-1]].class_id != vote.class_id:
            for place in own:
                if self._votes[place].edition == vote.edition:
                    self._votes[place] = vote._replace(is_look=self._votes[place].is_look)
        if before != [each.class_id for each in self._votes]:
            self.combined = None

    def _places_of(self, user_id: int | None) -> list[int]:
        return [place for place, each in enumerate(self._votes) if each.user_id == user_id]

    def said_by(self, user_id: int) -> int | None:
        """The class of their last answer."""
        return next((v.class_id for v in reversed(self._votes) if v.user_id == user_id), None)

    def was_looking(self, user_id: int) -> bool:
        """Whether their last answer was a look."""
        return next((v.is_look for v in reversed(self._votes) if v.user_id == user_id), False)

    @property
    def answers(self) -> list[Vote]:
        """Those that count, oldest first: given with the most classes to choose from."""
        named = [each for each in self._votes if each.class_id]
        latest = max((each.edition for each in named), default=0)
        return [each for each in named if each.edition == latest]

    @property
    def votes(self) -> dict[int, int]:
        """Class by user, oldest first, without the looks."""
        return {v.user_id: v.class_id for v in self.answers if v.class_id and not v.is_look}

    @property
    def ruling(self) -> int | None:
        """It gives way only to a class that the owner could not have chosen."""
        if self._ruling is None:
            return None
        answered = self._majority()
        is_newer = any(
            each.class_id == answered and each.class_edition > self._ruling.edition
            for each in self.answers
        )
        return None if is_newer else self._ruling.class_id

    @property
    def edition(self) -> int:
        return max((each.edition for each in (*self.answers, self._ruling) if each), default=0)

    @property
    def disputed(self) -> bool:
        is_open = self.ruling is None and not any(each.is_look for each in self.answers)
        return is_open and len(set(self.votes.values())) > 1

    @property
    def standing(self) -> Standing:
        if self.ruling is not None:
            return Standing.SETTLED
        if not (classes := self._classes()):
            return Standing.UNVERIFIED
        return standing_of(classes, has_look=any(each.is_look for each in self.answers[1:]))

    def label(self) -> Label | None:
        """A ruling, or else people's answers, or else the file's label."""
        is_combined = self.disputed and self.combined in self.votes.values()
        if answered := self.ruling or (self.combined if is_combined else self._majority()):
            return Label(answered, Source.HUMAN)
        return None if self.imported is None else Label(self.imported, Source.IMPORTED)

    def _classes(self) -> list[int]:
        return [each.class_id for each in self.answers if each.class_id]

    def _majority(self) -> int | None:
        classes = self._classes()
        return agreed(classes) if classes else None
