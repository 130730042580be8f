"""Which column holds the labels, and which one names the rows."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowcall.domain.classes import MAX_CLASSES, class_key, class_name, label_in
from rowcall.domain.columns import Column, ColumnKind
from rowcall.domain.errors import InvalidInput
from rowcall.tables.numbers import MISSING

# These match a name's words, in lower case and without accents.
_OURS = r"((true|gold|human|manual|final|my) )?"
_LABEL_NAME = re.compile(
    _OURS + r"((class|target|category) )?(labels?|target|ground truth|annotation|etikett"
    r"|etiquette|etiqueta|etichetta|etykieta|etiket|rotulo|метка|标签|標籤|ラベル|라벨|레이블)"
    r"( (name|text))?"
)
# Tables also have these as ordinary columns.
_CLASS_NAME = re.compile(
    _OURS + r"(class(es|ification)?|category|klasse|classe|clase|klasa|klass|luokka|sinif"
    r"|[ck]ategori[aej]?|kategorija|ziel|cible|objetivo|класс|категория|类别|類別|分类|分類"
    r"|カテゴリー?|クラス|분류|카테고리)( name)?"
)
_OWN_ID = re.compile(r"id|uuid|guid|pk")
_ID = re.compile(r".+ (id|uuid|guid)|id .+")
_NUMBERED = re.compile(r"(.+ )?(ref|reference|key)|.+ (no|nr|number)")
_COUNTER = re.compile(r"\b(row|line|index|idx|seq|serial|unnamed|column)\b")
# What happens or is written once.
_RECORD = re.compile(
    r"(\w+ )?(transaction|trans|txn|tx|payment|transfer|ticket|order|invoice|receipt|response"
    r"|submission|message|mail|review|comment|post|tweet|booking|reservation|case|claim|complaint"
    r"|incident|issue|request|event|call|visit|shipment|application|record|entry|document|doc)"
    r"( (id|uuid|guid|no|nr|number|key|code|ref|reference))?"
    r"|(ref|reference)( (id|no|nr|number|code))?"
)
_PERIOD_NAME = re.compile(
    r"\b(date|day|week|month|quarter|year|period|time|timestamp|season|term|wave|snapshot|as of|fy"
    r"|yyyymm|datum|woche|monat|quartal|jahr|periode|semaine|mois|annee|fecha|semana|mes|ano"
    r"|periodo|mese|anno|maand|jaar)\b"
)
_PERIOD_CELL = (
    r"(?i)^(((19|20)\d\d|fy ?\d+)[-/. ]?([qhwm]?\d\d?)?"
    r"|(\d\d?[-/.](19|20)\d\d)"
    r"|(q[1-4]|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)([-/. ]*\d{2,4})?)$"
)
# One file may happen to name each of these once, and the next one names them again.
_PARTY = re.compile(r"\b(customer|client|user|account|product|store|vendor|agent|parent|phone)\b")
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f", "other", "ja", "nein", "oui", "non"}


@dataclass
class Value:
    """The cells of a column that spell the same class."""

    key: str
    name: str
    spellings: list[str]
    """The commonest first."""
    count: int
    fault: str | None
    """Why it is no class, unless the owner says that it is."""


def count_values(column: pa.ChunkedArray, known: Collection[str] = ()) -> list[Value]:
    """The commonest first. `known` has the keys of values that stand as they are written."""
    found: dict[str, Value] = {}
    for entry in sorted(pc.value_counts(column).to_pylist(), key=lambda entry: -entry["counts"]):
        cell, fault = entry["values"], None
        try:
            label = label_in(cell, known)
        except InvalidInput as error:
            label, fault = cell, str(error)
        key = class_key(label)
        value = found.setdefault(key, Value(key, class_name(label), [], 0, fault))
        value.spellings.append(cell)
        value.count += entry["counts"]
    return sorted(found.values(), key=lambda value: -value.count)


class Likeness(IntEnum):
    """How much a column looks like the one with the labels."""

    NONE = 0
    NAME_ONLY = 1
    """Its cells do not fit."""
    MAYBE = 2
    """It holds classes among much else, or only as any column of yes and no or of ratings does."""
    OTHER_LABELS = 3
    """It is plainly named, and its labels are not those that were typed."""
    HOLDS_CLASSES = 4
    NAMED = 5
    NAMED_PLAINLY = 6


def is_named_like_labels(name: str) -> bool:
    return any(pattern.fullmatch(_words(name)) for pattern in (_LABEL_NAME, _CLASS_NAME))


def label_likeness(name: str, values: list[Value] | None, classes: Collection[str]) -> Likeness:
    """`values` is None if they are too many. `classes` has the keys of those that were typed."""
    is_named, is_plain = is_named_like_labels(name), _LABEL_NAME.fullmatch(_words(name))
    if values is None:
        return Likeness.NAME_ONLY if is_named else Likeness.NONE
    counts = {v.key: v.count for v in values if v.key in classes or v.key not in MISSING}
    held, filled = [key for key in counts if key in classes], sum(counts.values())
    is_mostly_held = 2 * sum(counts[key] for key in held) >= filled
    is_all_held = len(held) == len(classes) >= 2
    if is_named:
        is_begun = len(counts) < len(values)  # So its few labels need not repeat yet.
        are_few = len(counts) <= min(MAX_CLASSES, max(20 if is_begun else 5, filled / 2))
        if (is_mostly_held or is_all_held) if classes else are_few:
            return Likeness.NAMED_PLAINLY if is_plain else Likeness.NAMED
        return Likeness.OTHER_LABELS if is_plain and are_few else Likeness.NAME_ONLY
    if len(held) < 2:
        return Likeness.NONE
    if all(key in _ANSWERS or key.lstrip("-").isdecimal() for key in held):
        return Likeness.MAYBE if is_mostly_held else Likeness.NONE
    return Likeness.HOLDS_CLASSES if is_mostly_held else Likeness.MAYBE


def likely_key(table: pa.Table, columns: list[Column]) -> str | None:
    """The column whose values should name the same rows in a later file. They may not be unique.

    A wrong guess drops that file's rows, while no guess only lets in repeats, which are reported.
    """
    for column in columns:
        if _OWN_ID.fullmatch(_words(column.name)):
            return column.name
    keys = [
        column.name
        for column in columns
        if column.kind is ColumnKind.KEY and _names_rows(table, column.name)
    ]
    records = [name for name in keys if _RECORD.fullmatch(_words(name))]
    # In a table of periods, the same people and things come again.
    if records or any(_tells_time(table, column) for column in columns):
        keys = records
    return keys[0] if len(keys) == 1 or table.column_names[0] in keys else None


def counts_rows(column: pa.ChunkedArray) -> bool:
    """Whether these whole numbers start about at 1, as they would again in another file."""
    cells = pc.utf8_trim_whitespace(column)
    if not pc.all(pc.match_substring_regex(cells, r"^[0-9]{1,15}$")).as_py():
        return False
    return bool(np.asarray(cells.cast(pa.int64())).min() <= 2)


def _names_rows(table: pa.Table, name: str) -> bool:
    words, is_first = _words(name), name == table.column_names[0]
    if _COUNTER.search(words) or (_PARTY.search(words) and not is_first):
        return False
    if _ID.fullmatch(words):
        return True
    if _NUMBERED.fullmatch(words):
        return not counts_rows(table[name])
    is_code = pc.match_substring_regex(table[name].slice(0, 100), r"^[^@]*[A-Za-z][^@]*$")
    return is_first and bool(pc.all(is_code).as_py())


def _tells_time(table: pa.Table, column: Column) -> bool:
    if column.kind is ColumnKind.DATE or _PERIOD_NAME.search(_words(column.name)):
        return True
    return bool(pc.all(pc.match_substring_regex(table[column.name][:100], _PERIOD_CELL)).as_py())


def _words(name: str) -> str:
    """Both ticketID and Ticket_id give: ticket id."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", unicodedata.normalize("NFC", bare))
    return spaced.strip().lower()
