"""Idempotency keys, which make it harmless to send an answer, an undo or a skip twice."""

from sqlalchemy import bindparam, select, union_all

from rowcall.db.models import Answer, SpentKey
from rowcall.db.parameters import PROJECT, USER
from rowcall.services.access import Access

_SPENT = union_all(
    *(
        select(model.key).where(
            model.project_id == PROJECT,
            model.user_id == USER,
            model.key.in_(bindparam("keys", expanding=True)),
        )
        for model in (Answer, SpentKey)
    )
)


def spent(access: Access, keys: list[str]) -> set[str]:
    """Those of the keys that the caller has used before."""
    if not keys:
        return set()
    who = {"project": access.project.id, "user": access.caller.id, "keys": keys}
    return set(access.session.connection().scalars(_SPENT, who))


def spend(access: Access, key: str | None) -> bool:
    """Whether to go ahead. An action that does nothing spends its key too: its retry might."""
    if key is None:
        return True
    if spent(access, [key]):
        return False
    access.session.add(SpentKey(project_id=access.project.id, user_id=access.caller.id, key=key))
    return True
