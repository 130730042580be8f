"""The sentence-transformers models of the `text` extra: which suits a table, and running it."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b, file_digest
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from rowcall.config import Config
from rowcall.domain.errors import Unavailable
from rowcall.learning.arrays import Matrix

JUDGED_TEXTS, JUDGED_CHARACTERS = 300, 200
FOREIGN_LOG_ODDS = 20
"""Against English. Brands and codes resemble some other language, but seldom by so much."""
FOREIGN_SHARE = 0.15
"""Below it, what the English model gains on the rest is worth more."""
BATCH_CHARACTERS = 3_000
"""Batches that fit in the processor's cache are faster."""
MOST_THREADS = 8

logger = logging.getLogger(__name__)
# A tokenizer cannot serve two threads at once.
_lock = threading.Lock()


@dataclass(frozen=True)
class TextModel:
    name: str
    """On the hub, or a folder."""
    description: str = "by the model in ROWCALL_TEXT_MODEL"
    """Annotators may see it, so it names no folder."""
    inner_weight: float = 0
    """Of the inner layers' mean, against 1 for the output. They keep more of the wording. Tuned."""

    @property
    def key(self) -> str:
        """Equal for two models only if their vectors can be mixed."""
        return _key_of(self.name) + (f" {self.inner_weight}" if self.inner_weight else "")

    def embed(self, texts: Sequence[str]) -> Matrix:
        """A vector of length one for each of one text or more. It may download the model."""
        if not can_embed():
            raise Unavailable(
                "Sentence embeddings are not installed. Install Rowcall's text extra."
            )
        import torch

        order = np.argsort([len(text) for text in texts], kind="stable")
        with _lock:
            model = _model(self.name, Config().download_models, self.inner_weight > 0)
        turns = np.cumsum([len(texts[place]) + 10 for place in order]) // BATCH_CHARACTERS
        batches = np.split(order, np.flatnonzero(np.diff(turns)) + 1)
        threads = min(MOST_THREADS, (psutil.cpu_count() or 1) // torch.get_num_threads())
        with ThreadPoolExecutor(max(1, threads)) as pool:
            found = pool.map(lambda own: self._run(model, [texts[at] for at in own]), batches)
            return np.vstack(list(found))[np.argsort(order)]

    def _run(self, model: Any, texts: list[str]) -> Matrix:
        import torch
        from sentence_transformers.util import batch_to_device
        from torch.nn.functional import normalize

        with _lock:
            tokens = model.preprocess(texts, prompt=model.prompts.get(model.default_prompt_name))
        with torch.inference_mode():
            found = model(batch_to_device(tokens, model.device))
            vectors = normalize(found["sentence_embedding"].float())
            if self.inner_weight:
                mask, inner = found["attention_mask"][..., None], found["all_layer_embeddings"][:-1]
                mean = sum(normalize((layer * mask).sum(dim=1)) for layer in inner) / len(inner)
                vectors = normalize(vectors + self.inner_weight * mean)
        return np.asarray(vectors.cpu())


ENGLISH = TextModel("sentence-transformers/all-MiniLM-L6-v2", "by all-MiniLM-L6-v2, for English", 1)
MULTILINGUAL = TextModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "by paraphrase-multilingual-MiniLM-L12-v2, for 50 languages",
    4,
)


def can_embed() -> bool:
    return find_spec("sentence_transformers") is not None


def model_for(texts: Sequence[str]) -> TextModel:
    """The configured model, or else the one for the language of these texts."""
    if name := Config().text_model:
        return next((own for own in (ENGLISH, MULTILINGUAL) if own.name == name), TextModel(name))
    is_mixed = sum(map(_is_foreign, texts)) > FOREIGN_SHARE * len(texts)
    return MULTILINGUAL if is_mixed else ENGLISH


def _is_foreign(text: str) -> bool:
    from py3langid import rank

    scores = dict(rank(text[:JUDGED_CHARACTERS].lower()))
    del scores["zxx"]  # Not a language: codes and numbers.
    return bool(max(scores.values()) - scores["en"] > FOREIGN_LOG_ODDS)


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


@cache
def _model(name: str, may_download: bool, shows_layers: bool) -> Any:
    try:
        return _load(name, may_download, {"output_hidden_states": shows_layers}).eval()
    except Exception as error:
        is_fault = may_download or Path(name).exists()
        # Not the error's own text, which can hold a proxy's address and password.
        cause = type(error).__name__ if is_fault else "ROWCALL_DOWNLOAD_MODELS is off"
        logger.warning("The text model could not be loaded (%s)", cause, exc_info=is_fault)
        raise Unavailable(
            f"The text model could not be loaded ({cause}). "
            "Set ROWCALL_TEXT_MODEL to a folder that holds a sentence-transformers model."
        ) from error


def _load(name: str, may_download: bool, config: dict[str, bool]) -> Any:
    from sentence_transformers import SentenceTransformer

    try:
        # A copy on this machine comes first, so that starting needs no network.
        return SentenceTransformer(name, local_files_only=True, config_kwargs=config)
    except Exception:
        if not may_download or Path(name).exists():
            raise
    _require_hub(name)
    return SentenceTransformer(name, config_kwargs=config)


def _require_hub(name: str) -> None:
    """One try. Offline, a download would retry each of the model's files in turn."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    with suppress(HfHubHTTPError):  # Any answer will do. The download reports a refusal.
        get_hf_file_metadata(hf_hub_url(name, "modules.json"))
