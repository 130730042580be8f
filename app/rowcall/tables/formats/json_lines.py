"""Reads JSON Lines, and a JSON array of objects that is small enough to hold."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput, TooLarge, listed
from rowcall.tables.formats import base, source

_JSON = re.compile(
    r'\s*(\[\s*)?(\{\s*\}[\s,]*)*\{\s*"(\\.|[^"\\])*"\s*:'
    r'|\[\[?"|\[\r?\n[ \t]{2,}["\[]'  # Arrays of other things, so that they get the right message.
)
# JSON under a comment is still JSON, and must be refused as such rather than read as a list.
_COMMENTS = re.compile(r"\A(\s*(//|#|```).*\n)*")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_EXAMPLE = 'Write one object on each line, such as {"text": "Hello"}.'

# Where an object stands in the file, its size in bytes, and its fields.
_Item = tuple[str, int, dict[str, Any]]


class _Number(str):
    """A number as it was spelled."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {listed([_whole(key)])} comes twice")
    return fields


_DECODER = json.JSONDecoder(
    parse_int=_Number,
    parse_float=_Number,
    parse_constant=lambda name: None if name == "NaN" else _Number(name),
    object_pairs_hook=_object,
    strict=False,
)


def json_encoding(start: bytes) -> str | None:
    """The encoding of a file that starts like JSON."""
    encoding = json.detect_encoding(start)
    text = _COMMENTS.sub("", start.decode(encoding, "ignore"))
    return encoding if _JSON.match(text) else None


class JsonLinesReader(base.TableReader):
    format = "jsonl"

    def __init__(self, text: io.TextIOWrapper, size: int, *, preview: bool) -> None:
        super().__init__()
        self._text, self._size = text, size
        self._keys = self._find_keys(preview)
        self.columns, notes = base.unique_names(map(_whole, self._keys))
        self._note(*notes)
        text.seek(0)

    def progress(self) -> float:
        return source.share_read(self._text, self._size)

    def batches(self) -> Iterator[pa.RecordBatch]:
        with source.explaining_damage():
            yield from base.batched(map(self._row, self._items()), self.schema)

    def _find_keys(self, preview: bool) -> list[str]:
        keys: dict[str, Any] = {}
        total = 0
        for count, (_, size, fields) in enumerate(self._items(), start=1):
            base.check_rows(count)
            if not fields.keys() <= keys.keys():
                keys.update(dict.fromkeys(fields))
                base.check_columns(len(keys))
            total += size
            if preview and total > source.PREVIEW_BYTES // 4:
                break
        if not keys:
            raise InvalidInput(f"The file has no keys to name the columns. {_EXAMPLE}")
        return list(keys)

    def _row(self, item: _Item) -> base.SizedRow:
        place, _, fields = item
        cells = [
            value if isinstance(value, str) else "" if value is None else _as_json(value)
            for value in map(fields.get, self._keys)
        ]
        try:
            size = len(",".join(cells).encode())
        except UnicodeEncodeError:  # Text that was cut in the middle of an emoji.
            self._note("Characters that were cut in half were replaced by \ufffd.")
            cells = list(map(_whole, cells))
            size = len(",".join(cells).encode())
        if size > limits.MAX_CELL_BYTES:
            base.check_row(place, [len(cell.encode()) for cell in cells])
        return size, cells

    def _items(self) -> Iterator[_Item]:
        try:
            self._text.seek(0)
            is_array = self._text.read(source.START_BYTES).lstrip().startswith("[")
            self._text.seek(0)
            for place, size, value in self._array() if is_array else self._lines():
                if not isinstance(value, dict):
                    raise InvalidInput(f"{place} is not a JSON object. {_EXAMPLE}")
                yield place, size, value
        except UnicodeError as error:
            raise InvalidInput("The file is not Unicode text. Save it as UTF-8.") from error

    def _lines(self) -> Iterator[tuple[str, int, Any]]:
        lines = iter(lambda: self._text.readline(limits.MAX_ROW_BYTES + 1), "")
        blank = 0
        for number, line in enumerate(lines, start=1):
            if len(line) > limits.MAX_ROW_BYTES:
                raise TooLarge(f"Line {number} is longer than {_row_limit()}. {_EXAMPLE}")
            # Files that were joined keep their byte order marks.
            if content := line.strip().lstrip("\ufeff"):
                yield f"Line {number}", len(line), _parse(content, number)
            else:
                base.check_rows(blank := blank + 1)

    def _array(self) -> Iterator[tuple[str, int, Any]]:
        content = self._text.read(limits.MAX_ROW_BYTES + 1)
        if len(content) > limits.MAX_ROW_BYTES:
            raise TooLarge(f"A JSON array may hold at most {_row_limit()}. {_EXAMPLE}")
        for number, value in enumerate(_parse(content, 1), start=1):
            yield f"Item {number}", 0, value


def _parse(content: str, first_line: int) -> Any:
    if not content.isascii() and (stray := _HALF_CHARACTER.search(content)):
        line = first_line + content.count("\n", 0, stray.start())
        raise InvalidInput(f"Line {line} is not UTF-8 text. Save the file as UTF-8.")
    try:
        return _DECODER.decode(content)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        cause = f"{error.msg.removesuffix(' at')} at character {error.colno}"
    except ValueError as error:
        line, cause = first_line, str(error)
    except RecursionError:
        line, cause = first_line, "it is nested too deeply"
    raise InvalidInput(f"Line {line} is not valid JSON: {cause}. {_EXAMPLE}")


def _as_json(value: Any, depth: int = 0) -> str:
    """Unlike `json.dumps`, this keeps the spelling of numbers."""
    if depth > 100:
        raise InvalidInput("A value is nested more than 100 deep. Flatten it.")
    if isinstance(value, _Number):
        return value
    if isinstance(value, list):
        return "[" + ", ".join([_as_json(item, depth + 1) for item in value]) + "]"
    if isinstance(value, dict):
        pairs = [f"{_as_json(key)}: {_as_json(item, depth + 1)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    return json.dumps(value, ensure_ascii=False)


def _whole(text: str) -> str:
    return _HALF_CHARACTER.sub("\ufffd", text)


def _row_limit() -> str:
    return f"{limits.MAX_ROW_BYTES / 1024**2:g} MB"
