"""The manual is held to the product: its examples run, and nothing is left out of it."""

import os
import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import click
import pytest

from rowcall.cli.main import main
from rowcall.config import Config
from rowcall.domain.columns import ReadOptions
from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.domain.project_settings import ProjectChanges, ProjectSettings
from tests.support.project import ok
from tests.support.tables import animals

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def text(page):
    return PAGES[page].read_text()


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")])
def test_the_examples_run(page, server, owner, tmp_path):
    """In order, in one shell. Commands that install, serve or need other data are `console`."""
    (tmp_path / "table.csv").write_bytes(animals(150, labeled=150, spread=0.5)[0])
    script = "\n".join(
        code if language == "sh" else f"python - <<'PYTHON'\n{code}PYTHON"
        for language, code in blocks(page, "sh", "python")
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script.replace("http://127.0.0.1:8000", server.url)],
        cwd=tmp_path,
        env=server.env | {"PATH": path, "NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_the_commands_that_are_not_run_exist(page):
    code = "".join(code for _, code in blocks(page, "console")).replace("\\\n", " ")
    for words in filter(None, (shlex.split(line, comments=True) for line in code.splitlines())):
        if words[0] == "make":
            assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
        elif words[0] == "rowcall":
            words = list(takewhile(lambda word: word != "&&", words))
            known = {name for each in main.commands[words[1]].params for name in each.opts}
            assert {word for word in words if word.startswith("--")} <= known
    for module in re.findall(r"-m (benchmarks[\w.]+)", text(page)):
        assert list(ROOT.glob(module.replace(".", "/") + "*"))


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("running", [f"ROWCALL_{name.upper()}" for name in Config.model_fields]),
        ("api", [*ProjectSettings.model_fields, *ProjectChanges.model_fields]),
        ("files", list(ReadOptions.model_fields)),
        *((method, list(settings.model_fields)) for method, settings in PROJECT_METHODS.items()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_setting_is_documented(page, names):
    assert [name for name in names if f"`{name}`" not in text(page)] == []


def test_every_command_and_option_is_documented():
    manual = text("running") + text("simulate")

    def missing(command, path):
        if isinstance(command, click.Group):
            return [m for n, each in command.commands.items() for m in missing(each, f"{path} {n}")]
        options = [
            p.opts[0] for p in command.params if isinstance(p, click.Option) and not p.hidden
        ]
        return [name for name in (path, *options) if f"`{name}" not in manual]

    assert missing(main, "rowcall") == []


def test_every_route_is_documented(owner):
    paths = ok(owner.get("/openapi.json")).json()["paths"]
    routes = [
        f"`{method.upper()} {path.removeprefix('/api/v1').replace('project_id', 'id')}"
        for path in paths
        for method in paths[path]
    ]

    assert [
        route for route in routes if not re.search(re.escape(route) + "[`?]", text("api"))
    ] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
