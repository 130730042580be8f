"""Encoders for numbers, dates and categories. Text has its own module.

An encoder is fitted on a sample. `bind` then keeps a whole table in compact form and returns a
reader, which expands only the rows asked for: a million one-hot rows would not fit in memory.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import pandas as pd

from rowcall.learning.arrays import Floats, Ints, Matrix

Reader = Callable[[Ints], Matrix]

SKEW_LIMIT = 2.0
OUTLIER_LIMIT = 10.0
SPIKE_SHARE = 0.1
SPIKE_HEIGHT = 20
SPIKE_AMONG = 20
SPIKE_COLUMNS = 100
"""On a wider table, more features would leave a round time for fewer labels."""
LARGEST_NUMBER = 1e30


class Encoder(Protocol):
    def bind(self, frame: pd.DataFrame) -> Reader: ...


class NumberEncoder:
    """Standardised values, log-scaled when skewed, and flags for blanks and standout values."""

    def __init__(self, sample: Floats, flags_spikes: bool = False) -> None:
        known = _bounded(sample[np.isfinite(sample)])
        self._flags_blanks = len(known) < len(sample)
        known = known if len(known) else np.zeros(1)
        self._median = float(np.median(known))
        offsets = np.abs(known - self._median)
        # The typical distance from the median, so that the unit of measure does not matter.
        self._log_unit = float(np.median(offsets[offsets > 0])) if _is_skewed(known) else None
        self._spikes = _spikes(known) if flags_spikes else np.empty(0)
        scaled = self._unskewed(known)
        self._mean, self._spread = scaled.mean(), scaled.std() or 1.0

    def encode(self, values: Floats) -> list[Matrix]:
        blank = ~np.isfinite(values)
        scaled = self._unskewed(_bounded(np.where(blank, self._median, values)))
        standard = np.clip((scaled - self._mean) / self._spread, -OUTLIER_LIMIT, OUTLIER_LIMIT)
        columns = [standard, blank] if self._flags_blanks else [standard]
        columns += [values == spike for spike in self._spikes]
        return [column.astype(np.float32) for column in columns]

    def _unskewed(self, values: Floats) -> Floats:
        centred = values - self._median
        return centred if self._log_unit is None else np.arcsinh(centred / self._log_unit)


def _bounded(values: Floats) -> Floats:
    return np.clip(values, -LARGEST_NUMBER, LARGEST_NUMBER)


def _spikes(values: Floats) -> Floats:
    """Values that are far commoner than the rest. They tend to be codes, such as a port."""
    distinct, counts = np.unique(values, return_counts=True)
    least = max(SPIKE_SHARE * len(values), SPIKE_HEIGHT * np.median(counts))
    is_spike = (counts >= least) & (len(distinct) > SPIKE_AMONG)
    # One cut already sets the lowest or the highest apart, and a flag would distort distances.
    is_spike[[0, -1]] = False
    return distinct[is_spike]


def _is_skewed(values: Floats) -> bool:
    centred = values - np.median(values)
    centred -= centred.mean()
    return bool(abs(np.mean(centred**3)) > SKEW_LIMIT * centred.std() ** 3 > 0)


class Numbers:
    """All number columns as one block, which keeps reading a wide table cheap."""

    def __init__(self, sample: pd.DataFrame, flags_spikes: bool) -> None:
        flags = flags_spikes and len(sample.columns) <= SPIKE_COLUMNS
        self._encoders = {name: NumberEncoder(_floats(sample[name]), flags) for name in sample}

    def bind(self, frame: pd.DataFrame) -> Reader:
        encoded = [one.encode(_floats(frame[name])) for name, one in self._encoders.items()]
        block = np.column_stack([column for columns in encoded for column in columns])
        return lambda rows: block[rows]


def _floats(column: pd.Series) -> Floats:
    return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))


class Dates:
    """The moment itself, and its place in the day, the week and the year."""

    PERIODS_IN_DAYS = (1.0, 7.0, 365.2425)

    def __init__(self, sample: pd.Series) -> None:
        self._name = sample.name
        self._moment = NumberEncoder(_days(sample))

    def bind(self, frame: pd.DataFrame) -> Reader:
        days = _days(frame[self._name])

        def read(rows: Ints) -> Matrix:
            angles = 2 * np.pi * (days[rows, None] / self.PERIODS_IN_DAYS % 1)
            cycles = np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)]))
            return np.column_stack([*self._moment.encode(days[rows]), cycles]).astype(np.float32)

        return read


def _days(column: pd.Series) -> Floats:
    moments = column.dt.tz_localize(None).to_numpy().astype("datetime64[s]")
    return np.asarray((moments - np.datetime64(0, "s")) / np.timedelta64(1, "D"))


class Categories:
    """One column for each of the commonest values, one for all others and one for blanks."""

    def __init__(self, sample: pd.Series, most: int) -> None:
        self._name = sample.name
        # Counted as plain values, so that the order of the dtype's categories does not matter.
        counts = sample.astype(object).value_counts()
        self._levels = pd.Index(counts.index[:most], dtype=object)
        kept = [True] * len(self._levels) + [len(counts) > most, bool(sample.isna().any())]
        self._one_hot = np.eye(len(kept), dtype=np.float32)[:, kept]

    def bind(self, frame: pd.DataFrame) -> Reader:
        column = frame[self._name].astype("category").cat
        other, blank = len(self._levels), len(self._levels) + 1
        places = self._levels.get_indexer(column.categories.astype(object))
        # A blank has the code -1, which picks the last entry.
        lookup = np.append(np.where(places < 0, other, places), blank).astype(np.int16)
        codes = lookup[column.codes.to_numpy()]
        return lambda rows: self._one_hot[codes[rows]]
