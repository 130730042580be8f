import numpy as np
import pandas as pd
import pytest

from rowcall.domain.errors import Unavailable
from rowcall.learning.features.embeddings import Embeddings, text_keys
from rowcall.learning.features.names import NamedClass, spelled_out
from rowcall.learning.features.pool import Pool, Reading
from rowcall.learning.features.text_models import ENGLISH, MULTILINGUAL, model_for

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


def embed(texts):
    return model_for(texts).embed(texts)


def pool_with(store, *classes):
    return Pool(FRAME, 0, Reading(classes, lambda _: store))


def test_a_table_is_embedded_only_once_the_store_holds_all_its_texts():
    store, vectors = Embeddings(ENGLISH), np.eye(3, dtype=np.float16)
    assert pool_with(store).missing_texts == ["new card", "lost card"]
    store.add(text_keys(["lost card"]), vectors[:1])
    assert (pool_with(store).missing_texts, pool_with(store).is_embedded) == (["new card"], False)
    store.add(text_keys(["new card"]), vectors[1:2])
    assert (pool_with(store).missing_texts, pool_with(store).is_embedded) == ([], True)


def test_a_new_description_waits_for_its_embedding_and_the_rows_keep_theirs():
    store = Embeddings(ENGLISH)
    store.add(text_keys(["lost card", "new card", "Lost", "New"]), np.eye(4, dtype=np.float16))
    pool = pool_with(store, NamedClass("Lost", "It was stolen"), NamedClass("New"))
    assert (pool.missing_texts, pool.is_embedded) == (["It was stolen"], True)


def test_nothing_is_missing_without_a_store_or_past_the_cap(monkeypatch):
    assert Pool(FRAME, 0, Reading()).missing_texts == []
    monkeypatch.setattr("rowcall.learning.features.pool.MOST_TEXTS", 1)
    assert pool_with(Embeddings(ENGLISH)).missing_texts == []


def test_a_model_from_a_folder_embeds_the_table_and_unseen_texts(tiny_model, tmp_path):
    store = Pool(FRAME, 0, Reading(stores=Embeddings)).embeddings
    store.add(*store.embed(["lost card", "new card"]))
    expected = np.array([[1, 0, 0], [0, 0, 0], [0, 0.707, 0.707]])
    assert store.vectors(["lost", "", "new card"]) == pytest.approx(expected, abs=1e-3)
    assert "ROWCALL_TEXT_MODEL" in pool_with(store).text_reading
    assert str(tmp_path) not in pool_with(store).text_reading


PLAIN = ["Where is my new card?", "I was charged twice for one order", "Please close the account"]
BRANDS = ["FEDEX 7731", "LA QUINTA INN 0042", "bosch wau28t64gb 9kg", "0049-1182/77", "TACO BELL"]
OTHERS = [
    ["Wo bleibt meine neue Karte?", "Ich möchte mein Konto sofort kündigen"],
    ["¿Dónde está mi tarjeta nueva?", "Me cobraron dos veces por el mismo pedido"],
    ["我的新卡在哪里", "请帮我关闭账户"],
    ["บัตรใหม่ของฉันอยู่ที่ไหน", "กรุณาปิดบัญชีให้ด้วย"],
    ["Где моя новая карта?", "Закройте, пожалуйста, мой счёт"],
]


@pytest.mark.parametrize("foreign", OTHERS)
def test_the_model_suits_the_language(foreign):
    assert model_for(PLAIN) == model_for(BRANDS) == model_for(20 * PLAIN + foreign) == ENGLISH
    assert model_for(foreign) == model_for(2 * PLAIN + foreign) == MULTILINGUAL


def test_the_configured_model_serves_every_language(monkeypatch):
    monkeypatch.setenv("ROWCALL_TEXT_MODEL", ENGLISH.name)
    assert model_for(OTHERS[2]) == ENGLISH


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (
            ["card_arrival", "LostCard", "top-up/limit"],
            ["card arrival", "Lost Card", "top up limit"],
        ),
        (["spam", "not spam"], ["spam", "not spam"]),
        (["猫", "狗"], ["猫", "狗"]),
        (["A", "B"], ["", ""]),
        (["class_1", "class_12"], ["", ""]),
        (["0", "1.5"], ["", ""]),
    ],
)
def test_names_are_read_as_words_unless_they_are_codes(names, words):
    assert spelled_out([NamedClass(name) for name in names]) == words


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
