"""Each method's parameters. They live here so that the web process can check them."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from rowcall.domain.errors import InvalidInput, explain, listed
from rowcall.domain.method_settings.auto import AutoSettings
from rowcall.domain.method_settings.autoasl import AutoAslSettings
from rowcall.domain.method_settings.base import MethodSettings
from rowcall.domain.method_settings.sls2 import Sls2Settings
from rowcall.domain.method_settings.sls2_baselines import BASELINE_METHODS

PROJECT_METHODS: dict[str, type[MethodSettings]] = {
    "auto": AutoSettings,
    "autoasl": AutoAslSettings,
    "sls2": Sls2Settings,
}
SIMULATED_METHODS = PROJECT_METHODS | BASELINE_METHODS
DEFAULT_METHOD = "auto"


def parse_method_settings(
    method: str,
    values: Mapping[str, Any],
    methods: Mapping[str, type[MethodSettings]] = PROJECT_METHODS,
) -> MethodSettings:
    if method not in methods:
        raise InvalidInput(
            f"There is no method {listed([method])}. Use {listed(methods, most=30)}."
        )
    try:
        return methods[method].model_validate(values)
    except ValidationError as error:
        names = listed(methods[method].model_fields, most=30)
        raise InvalidInput(
            f"{explain(error.errors())} The settings of {method} are {names}."
        ) from error
