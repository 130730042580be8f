import random

import numpy as np
import pyarrow as pa
import pytest

from rowcall.domain.errors import InvalidInput
from rowcall.tables import confidences


def test_every_usual_spelling_gives_the_same_number():
    rng = random.Random(0)
    values = [rng.randint(0, 1000) / 1000 for _ in range(600)]
    spellings = [repr, "{:.3e}".format, " {:.3f} ".format, "{:.1%}".format]
    cells = [rng.choice(spellings)(each).replace(".", rng.choice(".,")) for each in values]

    assert confidences.read_strictly(pa.chunked_array([cells]), "p") == pytest.approx(values)


def test_blanks_are_no_fault_and_other_things_are():
    column = pa.chunked_array([["", "NA", "1.0000001"], ["high", "-0.1", "1.01", "101%", "85"]])
    values = confidences.read(column)

    assert values[~np.isnan(values)].tolist() == [1]
    assert confidences.faults(column, values).tolist() == [3, 4, 5, 6, 7]
    confidences.require_most(column[:5], "p")
    with pytest.raises(InvalidInput, match="mostly holds no confidences"):
        confidences.require_most(column, "p")
