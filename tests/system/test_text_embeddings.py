"""The worker embeds text with the real model, which is downloaded on the first run."""

import random

import pytest
from sqlalchemy import func, select

from rowcall.db.models import EmbeddingChunk
from tests.support.project import Project, ok
from tests.support.server import Server
from tests.support.tables import to_csv

WORDS = {
    "animal": "dog cat horse rabbit tiger sheep goat zebra donkey wolf squirrel giraffe",
    "fruit": "apple pear banana cherry mango peach grape lemon melon plum apricot pineapple",
}
# The checkpoint is named only so that TabPFN's weights are not fetched too.
WITH_MODEL = {"ROWCALL_DOWNLOAD_MODELS": "true", "ROWCALL_TABPFN_CHECKPOINT": "none"}
OPENINGS = ["Here is a picture of a", "We talked about the", "I once saw a very large"]


def notes():
    """The labeled rows share no telling word with the others, so only meaning can help."""
    rng, rows, truth = random.Random(0), [], []
    for position in range(12):
        for label, words in WORDS.items():
            for opening in OPENINGS:
                text = f"{opening} {words.split()[position]} on day {rng.randint(1, 99)}"
                rows.append([text, label if position < 5 else ""])
                truth.append(label)
    return to_csv(["note", "label"], rows), truth


def create(server):
    settings = {"label_column": "label", "column_kinds": {"note": "text"}, "audit": False}
    return Project.create(server.client("owner", admin=True), notes()[0], **settings)


def test_a_project_goes_on_without_the_model_and_takes_it_up_after_a_restart(tmp_path):
    truth = notes()[1]
    with Server(tmp_path, text_model=str(tmp_path / "nothing")) as server:
        project = create(server)
        assert "ROWCALL_TEXT_MODEL" in project.get()["embedding_failure"]
        assert "without embeddings" in project.get()["text_reading"]
        assert project.accuracy(truth) < 0.9
        assert len(project.lease(5)) == 5

        server.kill()
        del server.env["ROWCALL_TEXT_MODEL"]
        server.env |= WITH_MODEL
        server.start()
        project.answer({1: truth[0]})

        assert project.accuracy(truth) > 0.95
        assert project.get()["embedding_failure"] is None
        assert "all-MiniLM-L6-v2, for English" in project.get()["text_reading"]
        with server.database.read() as session:
            assert session.scalar(select(func.count(EmbeddingChunk.id))) == 1


@pytest.mark.parametrize("extra_words", [[], ["unused"]], ids=["same width", "wider"])
def test_another_model_embeds_every_text_again(tmp_path, extra_words):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import BoW

    def save_model(words):
        SentenceTransformer(modules=[BoW(words)]).save(str(tmp_path / "model"))

    def predicted():
        rows = [{"note": f"A new {words.split()[0]}"} for words in WORDS.values()]
        return [item["label"] for item in ok(project.post("/predict", rows=rows)).json()["items"]]

    save_model(" ".join(WORDS.values()).split())
    with Server(tmp_path, text_model=str(tmp_path / "model")) as server:
        project = create(server)
        assert predicted() == list(WORDS)
        server.kill()
        save_model(" ".join(reversed(WORDS.values())).split() + extra_words)
        server.start()

        assert predicted() == list(WORDS)
        assert project.settle()["embedding_failure"] is None
        assert predicted() == list(WORDS)
        with server.database.read() as session:
            (chunk,) = session.scalars(select(EmbeddingChunk))
        assert len(chunk.vectors) // 2 == len(chunk.keys) // 8 * (24 + len(extra_words))


def test_names_label_a_new_table_and_an_edited_description_relabels_it(tmp_path):
    content, truth = notes()
    codes = [{"animal": "A", "fruit": "B"}[label] for label in truth]
    settings = {
        "classes": ["A", "B"],
        "excluded_columns": ["label"],
        "column_kinds": {"note": "text"},
    }
    server = Server(tmp_path)
    server.env |= WITH_MODEL
    with server:
        project = Project.create(server.client("owner", admin=True), content, **settings)
        assert {each["label"] for each in project.labels()} == {None}

        for each, description in zip(project.get("/classes"), WORDS, strict=True):
            ok(
                project.request(
                    "PATCH", f"/classes/{each['id']}", json={"description": description}
                )
            )

        assert project.accuracy(codes) > 0.95
        status = project.get()
        assert "only a guess from the class names" in status["detail"]
        assert (status["human_labels"], status["embedding_progress"]) == (0, None)
        assert status["outlook"]["estimated_accuracy"] is None
        project.certify(codes)
        assert project.accuracy(codes) >= project.get("/certificate")["accuracy_at_least"]
