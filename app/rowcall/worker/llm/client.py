"""One call to an OpenAI-compatible server.

Whatever the server says may echo the key, so an error's text is never shown, stored or logged.
"""

import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from rowcall.config import Config
from rowcall.services.llm.prompts import Message

_LONGEST_WAIT_SECONDS = 24 * 3600
_REFUSALS = (400, 403, 413, 422, 451)
_CAUSES = {
    400: "The server refuses even a prompt with no row. The operator should check "
    "ROWCALL_LLM_MODEL, ROWCALL_LLM_KEY and ROWCALL_LLM_OPTIONS, and that the classes and "
    "guidelines fit the model's context",
    401: "The server does not accept the key. The operator should check ROWCALL_LLM_KEY",
    402: "The server asks for payment",
    403: "The server denies access. The operator should check ROWCALL_LLM_KEY",
    404: "The server has no such model or path. The operator should check ROWCALL_LLM_MODEL and "
    "ROWCALL_LLM_URL, which often ends in /v1",
    429: "The server's rate limit or quota is reached",
}


class Trouble(Exception):
    """Its message is our own. `wait` is the seconds that the server asked for."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Breakdown(Trouble):
    """Likely the server's fault, though one prompt may bring it about each time."""


class Refusal(Trouble):
    """Of this prompt, or of every one."""


class Client:
    def __init__(self, config: Config) -> None:
        # The library would send another service's key, organization and headers from these.
        for name in [each for each in os.environ if each.startswith("OPENAI_")]:
            os.environ.pop(name, None)
        import openai  # It takes a second, and most installations never need it.

        for name in ("openai", "httpx2", "httpcore2"):  # They log addresses and reply headers.
            logging.getLogger(name).setLevel(logging.WARNING)
        assert config.llm_url
        assert config.llm_key
        self._config = config
        self._openai = openai.OpenAI(
            base_url=str(config.llm_url).partition("#")[0].partition("?")[0],
            default_query=dict(config.llm_url.query_params()),
            api_key=config.llm_key.get_secret_value(),
            timeout=config.llm_timeout_seconds,
            max_retries=0,  # The job waits instead, where an owner can see it and stop it.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def close(self) -> None:
        self._openai.close()

    def ask(self, messages: Sequence[Message]) -> str:
        import openai

        config = self._config
        sent: list[Any] = [each.model_dump() for each in messages]
        try:
            # Models differ in which other parameters they take, so those are the operator's.
            choice = self._openai.chat.completions.create(
                model=config.llm_model or "", messages=sent, extra_body=config.llm_options
            ).choices[0]
            # One that was cut short may be the start of another class's name.
            text = None if choice.finish_reason == "length" else choice.message.content
            return text if isinstance(text, str) else ""
        except openai.APIStatusError as error:
            trouble = _of_status(error.status_code, error.response.headers.get("retry-after", ""))
        except openai.APITimeoutError:
            trouble = Breakdown(
                f"The server did not reply within {config.llm_timeout_seconds:g} s."
            )
        except openai.APIConnectionError:
            trouble = Breakdown("The server cannot be reached.")
        except Exception:
            trouble = Breakdown(
                "The server's reply is no chat completion. The operator should check "
                "ROWCALL_LLM_URL, which often ends in /v1."
            )
        raise trouble  # Out here, it is not chained to the library's error.


def _of_status(status: int, retry_after: str) -> Trouble:
    if 300 <= status < 400:
        cause = (
            "The server redirects, which is not followed. The operator should check ROWCALL_LLM_URL"
        )
    else:
        alike = _CAUSES[400] if status in _REFUSALS else "The server failed"
        cause = _CAUSES.get(status, alike)
    wait = _seconds(retry_after)
    kind = Refusal if status in _REFUSALS else Breakdown if status >= 500 else Trouble
    return (Trouble if wait else kind)(f"{cause} (HTTP {status}).", wait)


def _seconds(retry_after: str) -> float:
    """It is a number or a date."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    with suppress(ValueError):
        seconds = float(retry_after)
    return min(seconds, _LONGEST_WAIT_SECONDS) if seconds > 0 else 0
