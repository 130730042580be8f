"""The sentence-transformers models of the `text` extra: which suits a table, and running it."""

import logging
import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from hashlib import blake2b, file_digest
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
import psutil

from rowcall.config import Config
from rowcall.domain.errors import Unavailable
from rowcall.learning.arrays import Ints, Matrix

JUDGED_TEXTS, JUDGED_CHARACTERS = 300, 200
FOREIGN_LOG_ODDS = 20
"""Against English. Brands and codes resemble some other language, but seldom by so much."""
FOREIGN_SHARE = 0.15
"""Below it, what the English model gains on the rest is worth more."""
BATCH_TOKENS = 384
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
    exact_texts: float = math.inf
    """For more, weights of 8 bits take a third off the time. They blur the vectors a little."""
    is_quantised: bool = False

    @property
    def key(self) -> str:
        """Equal for two models only if their vectors can be mixed."""
        return f"{_key_of(self.name)} {self.inner_weight} {self.is_quantised:d}"

    def embed(self, texts: Sequence[str]) -> Matrix:
        """A vector of length one for each of one text or more. It may download the model."""
        import torch

        with _lock:
            model = _model(self, Config().download_models)
            sizes = _lengths(model, texts)
        # Texts of one length need no padding, and small batches are best spread over threads.
        order = np.argsort(sizes, kind="stable")
        is_first = np.diff(np.cumsum(sizes[order]) // BATCH_TOKENS + sizes[order]) > 0
        batches = np.split(order, np.flatnonzero(is_first) + 1)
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


ENGLISH = TextModel(
    "sentence-transformers/all-MiniLM-L6-v2",
    "by all-MiniLM-L6-v2, for English",
    inner_weight=1,
    exact_texts=20_000,
)
MULTILINGUAL = TextModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "by paraphrase-multilingual-MiniLM-L12-v2, for 50 languages",
    inner_weight=4,
    exact_texts=3_000,
)


def can_embed() -> bool:
    return all(map(find_spec, ("sentence_transformers", "py3langid")))


def model_for(sample: Sequence[str], text_count: int = 0) -> TextModel:
    """The configured model, or else the one for the sample's language."""
    if not can_embed():
        raise Unavailable("Sentence embeddings are not installed. Install Rowcall's text extra.")
    if name := Config().text_model:
        model = {own.name: own for own in (ENGLISH, MULTILINGUAL)}.get(name, TextModel(name))
    else:
        is_mixed = sum(map(_is_foreign, sample)) > FOREIGN_SHARE * len(sample)
        model = MULTILINGUAL if is_mixed else ENGLISH
    return replace(model, is_quantised=text_count > model.exact_texts)


def _lengths(model: Any, texts: Sequence[str]) -> Ints:
    """In tokens, for a transformer. Other models pad nothing."""
    masks = (
        model.preprocess(texts[first : first + 256]).get("attention_mask")
        for first in range(0, len(texts), 256)
    )
    counted = [mask.sum(dim=1).numpy() for mask in masks if mask is not None]
    return np.concatenate(counted) if counted else np.ones(len(texts), dtype=np.int64)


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


@lru_cache(maxsize=2)
def _model(spec: TextModel, may_download: bool) -> Any:
    name = spec.name
    try:
        model = _load(name, may_download, {"output_hidden_states": spec.inner_weight > 0}).eval()
    except Exception as error:
        is_fault = may_download or Path(name).exists()
        # Not the error's own text, which can hold a proxy's address and password.
        cause = type(error).__name__ if is_fault else "ROWCALL_DOWNLOAD_MODELS is off"
        logger.warning("The text model could not be loaded (%s)", cause, exc_info=is_fault)
        raise Unavailable(
            f"The text model could not be loaded ({cause}). "
            "Set ROWCALL_TEXT_MODEL to a folder that holds a sentence-transformers model."
        ) from error
    return _quantised(model) if spec.is_quantised else model


def _quantised(model: Any) -> Any:
    import torch

    if model.device.type != "cpu" or torch.backends.quantized.engine != "x86":
        return model
    with catch_warnings(action="ignore"):  # It is deprecated, but torch's version is pinned.
        return torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, inplace=True)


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
