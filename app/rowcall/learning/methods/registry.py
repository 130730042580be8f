"""Every method, by name."""

from collections.abc import Callable
from typing import Any

from rowcall.learning.method import Method, Task
from rowcall.learning.methods.auto import Auto
from rowcall.learning.methods.autoasl import AutoAsl
from rowcall.learning.methods.sls2 import BASELINES, Sls2

METHODS: dict[str, Callable[[Task, Any], Method]] = {
    "auto": Auto,
    "autoasl": AutoAsl,
    "sls2": Sls2,
    **BASELINES,
}
STREAM_METHODS = {"sls2", *BASELINES}
"""These read the rows in an order of their own, and rank no candidates."""
