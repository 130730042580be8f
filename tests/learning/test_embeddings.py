import numpy as np
import pandas as pd
import pytest

from rowcall.domain.errors import Unavailable
from rowcall.learning.features.embeddings import Embeddings, embed, text_keys
from rowcall.learning.features.pool import Pool

TEXTS = ["lost card", "new card", "lost card", None]
FRAME = pd.DataFrame({"text": pd.array(TEXTS, dtype="string")})


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("ROWCALL_DOWNLOAD_MODELS", "false")


@pytest.fixture
def tiny_model(monkeypatch, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import BoW

    SentenceTransformer(modules=[BoW(["lost", "new", "card"])]).save(str(tmp_path))
    monkeypatch.setenv("ROWCALL_TEXT_MODEL", str(tmp_path))


def test_a_column_is_embedded_only_once_the_store_holds_all_its_texts():
    store = Embeddings()
    assert Pool(FRAME, 0, store).missing_texts == ["lost card", "new card", ""]
    store.add(text_keys(["lost card", ""]), np.eye(3, dtype=np.float16)[:2])
    pool = Pool(FRAME, 0, store)
    assert (pool.missing_texts, pool.embedded_columns) == (["new card"], [])
    store.add(text_keys(["new card"]), np.eye(3, dtype=np.float16)[2:])
    (vectors,) = Pool(FRAME, 0, store).features(np.arange(4))[1:].texts
    assert (len(store), vectors.argmax(axis=1).tolist()) == (3, [2, 0, 1])


def test_nothing_is_missing_without_a_store_or_past_the_cap(monkeypatch):
    assert Pool(FRAME, 0).missing_texts == []
    monkeypatch.setattr("rowcall.learning.features.pool.MOST_TEXTS", 2)
    assert Pool(FRAME, 0, Embeddings()).missing_texts == []


def test_a_model_from_a_folder_embeds_the_table_and_unseen_texts(tiny_model):
    store = Embeddings()
    store.add(*embed(Pool(FRAME, 0, store).missing_texts))
    unseen = pd.DataFrame({"text": pd.array(["lost", "new card"], dtype="string")})
    (vectors,) = Pool(FRAME, 0, store).encoder.encode(unseen).texts
    assert vectors == pytest.approx(np.array([[1, 0, 0], [0, 0.707, 0.707]]), abs=1e-3)


def test_a_missing_model_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("ROWCALL_TEXT_MODEL", str(tmp_path / "missing"))
    with pytest.raises(Unavailable, match="ROWCALL_TEXT_MODEL"):
        embed(["lost card"])


def test_a_broken_folder_is_a_fault_and_downloads_turned_off_are_none(
    monkeypatch, tmp_path, caplog
):
    for model, is_fault in ((tmp_path, True), ("nobody/no-such-model", False)):
        caplog.clear()
        monkeypatch.setenv("ROWCALL_TEXT_MODEL", str(model))
        with pytest.raises(Unavailable) as raised:
            embed(["lost card"])
        assert ("ROWCALL_DOWNLOAD_MODELS is off" in str(raised.value)) != is_fault
        assert ("Traceback" in caplog.text) == is_fault
