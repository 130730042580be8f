"""`transformers serve` with a small open model, which is downloaded on the first run."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.llm import status_when, turn_on
from tests.support.project import Project
from tests.support.server import Server, free_port, wait_for
from tests.support.tables import to_csv

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORDS = ["dog", "apple", "horse", "pear", "cat", "banana", "sheep", "cherry", "goat", "plum"]


@contextmanager
def serving(folder):
    """Yields the settings for it."""
    port, log = free_port(), folder / "llm.log"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--dtype=float32"]
    command += ["--device=cpu", "--host=127.0.0.1", f"--port={port}"]

    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        return False

    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            wait_for(answers, "the LLM", seconds=400)
            yield {
                "llm_url": f"http://127.0.0.1:{port}/v1",
                "llm_model": MODEL,
                "llm_key": "none",
                "llm_options": '{"temperature": 0, "max_tokens": 12}',
            }
        finally:
            process.kill()


def test_a_real_model_gives_guesses(tmp_path):
    """So small a model is often wrong, so this asks only that some replies be classes."""
    with serving(tmp_path) as settings, Server(tmp_path, **settings) as server:
        content = to_csv(["word"], [[each] for each in WORDS])
        owner = server.client("owner", admin=True)
        project = Project.create(
            owner, content, classes=["animal", "fruit"], column_kinds={"word": "category"}
        )
        project.answer({1: "animal", 2: "fruit", 3: "animal", 4: "fruit"})

        turn_on(project, columns=["word"])

        done = status_when(project, "done")
        assert (done["asked"], done["refused"]) == (6, 0)
        assert done["no_class"] < 6
