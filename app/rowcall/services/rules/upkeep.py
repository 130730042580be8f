"""What is done for rules before each round."""

import numpy as np
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import GuessSource, Project
from rowcall.domain.nouns import Lane
from rowcall.services.access import lock_project
from rowcall.services.rules import effects, matching, tallies
from rowcall.services.stores import derived, guesses, jobs, removals


def run(database: Database, project_id: int) -> Project:
    """Returns the project as of when no rule is behind. Only a later change voids the round."""
    _match_again(database, project_id)
    project = derived.catch_up(database, project_id)
    while _suspend_one(database, project):
        project = derived.catch_up(database, project_id)
    return project


def outdated(session: Session, project: Project) -> list[GuessSource]:
    """The rules whose columns are now read another way, or are gone."""
    found = tallies.rules_of(session, project)
    return [each for each in found if each.read_as != matching.reading(project, each)]


def _match_again(database: Database, project_id: int) -> None:
    with database.read() as session:
        before = session.get_one(Project, project_id)
        if not (rules := outdated(session, before)):
            return
    for old in rules:
        old.derived_rows = 0
    for old, rows in zip(rules, matching.rows_of(database, before, rules), strict=True):
        with database.write() as session:
            project, rule = lock_project(session, project_id), session.get(GuessSource, old.id)
            if rule is None or removals.any_since(session, before):
                continue
            every = guesses.of(np.arange(1, max(rule.derived_rows or 0, before.row_count) + 1), 0)
            every["class_id"][rows - 1] = rule.class_id
            with effects.changing(session, project, rule, "applied to a changed column"):
                guesses.write(session, rule, every)
            rule.derived_rows, rule.read_as = before.row_count, matching.reading(before, rule)


def _suspend_one(database: Database, project: Project) -> bool:
    """The newest, since its rows and their answers then fall to older ones."""
    with database.read() as session:
        if not _refuted(session, session.get_one(Project, project.id)):
            return False
    with database.write() as session:
        project = lock_project(session, project.id)
        if rule := _refuted(session, project):
            with effects.changing(session, project, rule, "suspended"):
                rule.is_suspended = True
    return rule is not None


def _refuted(session: Session, project: Project) -> GuessSource | None:
    found = reversed(tallies.count(session, project))
    rule = next((t.rule for t in found if t.is_refuted and not t.rule.is_suspended), None)
    # Until a recount ends, labels may still name a merged class.
    return None if rule and jobs.of(session, project.id)[Lane.RECOUNT].is_open else rule
