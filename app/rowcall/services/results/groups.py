"""A column's values, each with its rows and how they are labeled."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from rowcall.domain.columns import Column, ColumnKind
from rowcall.domain.nouns import Source
from rowcall.domain.texts import Storable
from rowcall.services.access import Access, Right
from rowcall.services.results import browsing
from rowcall.services.stores import cells
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import all_columns
from rowcall.services.stores.labels import LabelFilter, Labels
from rowcall.tables import values
from rowcall.tables.conditions import find_column


class GroupQuery(browsing.RowFilter):
    column: Storable


class LabelCount(BaseModel):
    label: str | None
    rows: int
    by_people: int


class Group(BaseModel):
    value: str = Field(description="As `equals`, it finds these rows. Dates are grouped by day")
    rows: int
    labels: list[LabelCount] = Field(description="The commonest first")


class FoundGroups(BaseModel):
    items: list[Group]
    total: int = Field(description="Of groups")
    rows: int = Field(description="In all groups together")
    next_offset: int | None


def find(access: Access, query: GroupQuery) -> FoundGroups:
    access.require(Right.PULL)
    column = find_column(query.column, all_columns(access.project))
    every, places = browsing.matching(access, query)
    keys, spellings = _hashes(access, column, every["row"][places])
    group_of, _ = pd.factorize(keys)  # Numbered by their first rows, which so break ties.
    sizes = np.bincount(group_of)
    page = np.argsort(-sizes, kind="stable")[query.offset :][: query.limit]
    shown = np.flatnonzero(np.isin(group_of, page))
    by_group = pd.Series(shown).groupby(group_of[shown]).indices
    members = [shown[by_group[each]] for each in page]
    rows = [int(every["row"][places[own[_commonest(spellings[own])]]]) for own in members]
    names = Classes(access.session, access.project.id).names
    items = [
        Group(value=value, rows=len(own), labels=_label_counts(every[places[own]], names))
        for value, own in zip(_values(access, column, rows), members, strict=True)
    ]
    return FoundGroups(
        items=items, total=len(sizes), rows=len(places), next_offset=query.next_offset(len(sizes))
    )


def _hashes(access: Access, column: Column, rows: NDArray[np.int32]) -> NDArray[np.int64]:
    """Of each row's value and of its spelling, since a column of long texts may not fit in memory.

    Among five million values, two share a hash about once in a million times.
    """
    parts = [np.empty((2, 0), dtype=np.int64)]
    for block in browsing.cells_of(access, rows, [column.name]):
        encoded = pc.dictionary_encode(block[column.name].combine_chunks())
        texts = (values.keys(encoded.dictionary, column), encoded.dictionary)
        hashes = np.stack([_hash(each) for each in texts])
        parts.append(hashes[:, encoded.indices.to_numpy()])
    return np.concatenate(parts, axis=1)


def _hash(texts: pa.Array) -> NDArray[np.int64]:
    # As bytes: Python gives "ab" and "扡" one hash, since it holds them alike.
    encoded = texts.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(hash, encoded), np.int64, len(texts))


def _commonest(spellings: NDArray[np.int64]) -> int:
    """The first place of the commonest one."""
    codes, _ = pd.factorize(spellings)
    return int(np.argmax(codes == np.bincount(codes).argmax()))


def _values(access: Access, column: Column, rows: list[int]) -> list[str]:
    texts = pa.array(cells.read_column(access.session, access.project, column.name, rows), "string")
    texts = pc.utf8_trim_whitespace(texts)
    if column.kind is ColumnKind.DATE:
        texts = pc.coalesce(values.days(texts, column), texts)
    found: list[str] = texts.to_pylist()
    return found


def _label_counts(labels: Labels, names: dict[int, str]) -> list[LabelCount]:
    class_ids, is_human = labels["class_id"], LabelFilter([Source.HUMAN]).matches(labels)
    found, counts = np.unique(class_ids, return_counts=True)
    return [
        LabelCount(
            label=names.get(found[each]),
            rows=counts[each],
            by_people=np.count_nonzero(class_ids[is_human] == found[each]),
        )
        for each in np.argsort(-counts, kind="stable")
    ]
