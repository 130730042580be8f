from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from rowcall.domain.errors import InvalidInput, explain


def parse[Model: BaseModel](model: type[Model], given: str | bytes | Mapping[str, Any]) -> Model:
    """From JSON text or from a form's values, with an error that a user can read."""
    try:
        if isinstance(given, Mapping):
            return model.model_validate(given)
        return model.model_validate_json(given)
    except ValidationError as error:
        raise InvalidInput(explain(error.errors())) from error
