"""What a rule would do, before it is saved."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from rowcall.db.database import Database
from rowcall.db.models import GuessSource
from rowcall.domain.nouns import Source
from rowcall.domain.rules import RuleDraft, is_refuted
from rowcall.services.access import Access, open_project
from rowcall.services.people.credentials import Caller
from rowcall.services.rules import effects, matching, rules, tallies
from rowcall.services.rules.matching import Example
from rowcall.services.stores import audits, labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import LabelFilter

_EXAMPLES = 8


class Effect(BaseModel):
    label: str
    changed: int = Field(description="Rows that would get another label, or their first")
    agreed: int = Field(description="Answered rows that people gave this class")
    contradicted: int = Field(description="And those that they gave another")
    would_be_suspended: bool = Field(description="By the answers so far, in the next round")
    drops_audit: bool
    withdraws_certificate: bool
    same_as: int | None = Field(description="The rule that it repeats. Saving then does nothing")


class Preview(BaseModel):
    rows: int = Field(description="That meet the conditions")
    answered: int = Field(description="Of those, the rows that keep a person's label")
    imported: int = Field(description="And those that keep a file's")
    examples: list[Example]
    effect: Effect | None = Field(description="Null without a `label`")


def preview(database: Database, caller: Caller, project_id: int, draft: RuleDraft) -> Preview:
    with database.read() as session:
        access = open_project(session, caller, project_id)
        rule = matching.unsaved(access, draft.conditions)
        before, classes = access.project, Classes(session, project_id)
        if draft.label is not None:
            rule.class_id = classes.id_of(draft.label)
    (rows,) = matching.rows_of(database, before, [rule])
    with database.read() as session:
        access = open_project(session, caller, project_id)
        matching.require_same_rows(access, before)
        shown = labels.read_extent(session, access.project, LabelFilter())[rows - 1]
        return Preview(
            rows=len(rows),
            answered=LabelFilter([Source.HUMAN]).matches(shown).sum(),
            imported=LabelFilter([Source.IMPORTED]).matches(shown).sum(),
            examples=matching.examples(access, rows, _EXAMPLES),
            effect=None if draft.label is None else _effect(access, rule, classes, shown),
        )


def _effect(access: Access, rule: GuessSource, classes: Classes, shown: labels.Labels) -> Effect:
    session, project = access.session, access.project
    repeated = rules.same_as(access, rule, classes)
    differs: NDArray[np.bool_] = shown["class_id"] != rule.class_id
    answers = labels.answered(session, project)
    own = answers[np.isin(answers[:, 0], shown["row"])]
    agreed, contradicted = tallies.verdicts(rule, classes, own)
    is_open = ~LabelFilter([Source.HUMAN, Source.IMPORTED]).matches(shown) & (repeated is None)
    before = effects.ruled(session, project)
    after = before.copy()
    after[shown["row"][is_open] - 1] = rule.class_id or 0
    ended = effects.audits_at_stake(session, project, before, after, project.round)
    numbers, certified = {each.number for each in ended}, audits.certified(session, project)
    return Effect(
        label=classes.names[rule.class_id or 0],
        changed=int((differs & is_open).sum()),
        agreed=agreed,
        contradicted=contradicted,
        would_be_suspended=not repeated and is_refuted(agreed, contradicted),
        drops_audit=bool(numbers - certified),
        withdraws_certificate=bool(numbers & certified),
        same_as=repeated.id if repeated else None,
    )
