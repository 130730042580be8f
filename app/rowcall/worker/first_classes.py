"""Classes that came from a first file which has been replaced, such as a typo that was mended."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.models import Import, LabelClass, Project
from rowcall.services.managing import imports
from rowcall.services.stores import guesses, imported_labels
from rowcall.services.stores.classes import ClassIds


def unmet(session: Session, record: Import, column: pa.ChunkedArray, ids: ClassIds) -> set[int]:
    """Those that this column lacks. One that an owner has added or worked on stays."""
    if record.attempt == 1 and imports.first(session, record.project_id).id == record.id:
        return set()
    met = set(np.unique(imported_labels.class_ids(column, ids)).tolist())
    classes = session.scalars(select(LabelClass).filter_by(project_id=record.project_id)).all()
    met |= {each.merged_into for each in classes if each.merged_into}
    met |= {each.class_id or 0 for each in guesses.sources(session, record.project_id)}
    met.add(session.get_one(Project, record.project_id).sought_class_id or 0)
    return {
        each.id
        for each in classes
        if each.id not in met
        if not (each.edition or each.description or each.former_names or each.retired)
    }


def drop(session: Session, project_id: int, class_ids: Collection[int]) -> None:
    """Only while the project has no rows, so that no answer names them."""
    query = select(LabelClass).filter_by(project_id=project_id).order_by(LabelClass.position)
    position = 0
    for each in session.scalars(query).all():
        if each.id in class_ids:
            session.delete(each)
        else:
            each.position, position = position, position + 1
    session.flush()
