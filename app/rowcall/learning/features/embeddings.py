"""Sentence embeddings of texts, through the `text` extra. Only `embed` loads the model."""

import logging
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import blake2b, file_digest
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rowcall.config import Config
from rowcall.domain.errors import Unavailable

Keys = NDArray[np.uint64]
Vectors = NDArray[np.float16]

MOST_TEXTS = 200_000
"""Distinct texts in one table. The default model's vectors for them take 150 MB."""

logger = logging.getLogger(__name__)
# The model's tokenizer cannot serve two threads at once.
_model_lock = threading.Lock()


class Embeddings:
    """Vectors by the key of their text. One thread may add while others read."""

    def __init__(self) -> None:
        self._vectors: dict[int, Vectors] = {}

    def __len__(self) -> int:
        return len(self._vectors)

    def add(self, keys: Keys, vectors: Vectors) -> None:
        self._vectors.update(zip(keys.tolist(), vectors, strict=True))

    def missing(self, texts: list[str]) -> list[str]:
        keys = text_keys(texts).tolist()
        return [text for text, key in zip(texts, keys, strict=True) if key not in self._vectors]

    def vectors(self, texts: list[str]) -> Vectors:
        """For one text or more. Those that the store lacks are embedded, and not kept."""
        fresh = Embeddings()
        if missing := self.missing(texts):
            fresh.add(*embed(missing))
        keys = text_keys(texts).tolist()
        return np.stack([(fresh if k in fresh._vectors else self)._vectors[k] for k in keys])


def can_embed() -> bool:
    return find_spec("sentence_transformers") is not None


def model_key() -> str:
    """Equal for two settings only if their vectors can be mixed."""
    return _key_of(Config().text_model)


@cache
def _key_of(name: str) -> str:
    """A folder goes by its content, since a new model may be saved over an old one."""
    if not Path(name).is_dir():
        return name
    digest = blake2b(digest_size=16)
    for path in sorted(filter(Path.is_file, Path(name).rglob("*"))):
        with suppress(OSError), path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


def text_keys(texts: Iterable[str]) -> Keys:
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u8").copy()


def embed(texts: list[str]) -> tuple[Keys, Vectors]:
    """Each text's key and its vector, of length one. It blocks, and may download the model."""
    if not can_embed():
        raise Unavailable("Sentence embeddings are not installed. Install Rowcall's text extra.")
    config = Config()
    with _model_lock:
        model = _model(config.text_model, config.download_models)
        vectors = model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    return text_keys(texts), np.asarray(vectors, dtype=np.float16)


@cache
def _model(name: str, may_download: bool) -> Any:
    try:
        return _load(name, may_download)
    except Exception as error:
        is_fault = may_download or Path(name).exists()
        # Not the error's own text, which can hold a proxy's address and password.
        cause = type(error).__name__ if is_fault else "ROWCALL_DOWNLOAD_MODELS is off"
        logger.warning("The text model could not be loaded (%s)", cause, exc_info=is_fault)
        raise Unavailable(
            f"The text model could not be loaded ({cause}). "
            "Set ROWCALL_TEXT_MODEL to a folder that holds a sentence-transformers model."
        ) from error


def _load(name: str, may_download: bool) -> Any:
    from sentence_transformers import SentenceTransformer

    try:
        # A copy on this machine comes first, so that starting needs no network.
        return SentenceTransformer(name, local_files_only=True)
    except Exception:
        if not may_download or Path(name).exists():
            raise
    _require_hub(name)
    return SentenceTransformer(name)


def _require_hub(name: str) -> None:
    """One try. Offline, a download would retry each of the model's files in turn."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    with suppress(HfHubHTTPError):  # Any answer will do. The download reports a refusal.
        get_hf_file_metadata(hf_hub_url(name, "modules.json"))
