"""The loop's arrays between rounds, in the database."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from rowcall.db.models import MethodState
from rowcall.domain.columns import Column
from rowcall.learning.arrays import SavedState
from rowcall.learning.loop import LoopState

_RECIPE = "recipe"


@dataclass(frozen=True)
class Recipe:
    """All that a method's saved state depends on."""

    columns: list[Column]
    class_ids: list[int]
    method: str
    settings: dict[str, Any]
    removal: int
    """The latest of rows. The state names rows by their numbers, which others may have by now."""
    sought: int | None
    """The position of the class whose rows are to be found."""

    def as_text(self) -> str:
        columns = [(each.name, each.kind) for each in self.columns]
        parts: list[object] = [columns, self.class_ids, self.method, self.settings]
        # Only where they are set, or an upgrade would start every method afresh.
        parts += [self.removal] if self.removal else []
        parts += [] if self.sought is None else [{"sought": self.sought}]
        return json.dumps(parts, sort_keys=True)


def load(session: Session, project_id: int) -> Mapping[str, SavedState]:
    groups = session.scalars(select(MethodState).filter_by(project_id=project_id))
    return {
        each.name: dict(np.load(io.BytesIO(each.arrays), allow_pickle=False)) for each in groups
    }


def for_recipe(state: LoopState, recipe: Recipe) -> LoopState:
    """The method starts afresh from the answers when its recipe changes."""
    text = recipe.as_text()
    if _RECIPE in state.arrays and state.arrays[_RECIPE]["text"] == text:
        return state
    kept = state.without_model()
    return replace(kept, arrays={**kept.arrays, _RECIPE: {"text": np.array(text)}})


def pack_changes(new: LoopState, stored: LoopState) -> dict[str, bytes | None]:
    """An audit's large arrays are the same objects from round to round, and are written once."""
    return {
        name: _pack(new.arrays[name]) if name in new.arrays else None
        for name in {*new.arrays, *stored.arrays}
        if new.arrays.get(name) is not stored.arrays.get(name)
    }


def store(session: Session, project_id: int, changes: dict[str, bytes | None]) -> None:
    session.execute(
        delete(MethodState).where(
            MethodState.project_id == project_id, MethodState.name.in_(changes)
        )
    )
    session.add_all(
        MethodState(project_id=project_id, name=name, arrays=arrays)
        for name, arrays in changes.items()
        if arrays is not None
    )


def _pack(group: SavedState) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **group)
    return packed.getvalue()
