"""Servers that fail, restarts, and the key."""

import json
import logging
import signal
import time
from email.utils import formatdate

import pytest
from sqlalchemy import select

from rowcall.config import Config
from rowcall.db.models import Job
from rowcall.domain.nouns import Lane
from rowcall.services.llm.prompts import Message
from rowcall.services.stores.jobs import MAX_FAILURES
from rowcall.worker.llm.client import Client, Trouble
from tests.support.llm import KEY, MODEL, Raw, StandIn, note_of, notes, status_when, turn_on
from tests.support.project import ok, refusal
from tests.support.server import Server, wait_for

HELLO = [Message(role="user", content="hello")]
ECHO = json.dumps({"error": {"message": f"Incorrect key {KEY}"}}), (("x-request-id", KEY),)


def things(owner, count=6):
    return notes(owner, [f"thing {at}" for at in range(count)])


def end_the_wait(server, project):
    with server.database.write() as session:
        session.scalar(select(Job).filter_by(project_id=project.id, lane=Lane.LLM)).retry_at = 0


@pytest.fixture
def stand_in():
    with StandIn() as running:
        yield running


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Raw(401, *ECHO), "ROWCALL_LLM_KEY (HTTP 401)"),
        (Raw(404, *ECHO), "ROWCALL_LLM_MODEL"),
        (Raw(400, *ECHO), "even a prompt with no row"),
        (Raw(503, *ECHO), "failed (HTTP 503)"),
        (Raw(200, *ECHO), "no chat completion"),
        (Raw(200, "<html>"), "no chat completion"),
        (Raw(None), "cannot be reached"),
    ],
    ids=["key", "model", "every prompt", "outage", "error as 200", "page", "hangs up"],
)
def test_trouble_shows_uses_up_no_row_and_passes(server, owner, llm, reply, cause):
    project = things(owner)
    llm.reply = lambda call: reply
    turn_on(project)

    assert status_when(project, "waiting", cause)["asked"] == 0
    assert cause in owner.get(f"{server.url}/projects/{project.id}").text
    status = project.settle()
    assert (status["state"], status["failure"], status["up_to_date"]) == ("labeling", None, True)

    llm.reply = lambda call: "cat"
    done = status_when(project, "done")
    assert (done["asked"], done["refused"]) == (6, 0)


def test_it_outlasts_more_failures_than_a_job_has_tries(server, owner, llm):
    project = things(owner)
    llm.reply = lambda call: Raw(429)
    turn_on(project)
    wait_for(lambda: end_the_wait(server, project) or len(llm.calls) > 2 * MAX_FAILURES, "tries")
    assert status_when(project, "waiting", "rate limit")["asked"] == 0

    llm.reply = lambda call: "cat"

    wait_for(lambda: end_the_wait(server, project) or project.get("/llm")["asked"] == 6, "replies")


def test_it_waits_as_long_as_the_server_asks_also_after_an_answer(owner, llm):
    project, began = things(owner), time.time()
    llm.reply = lambda call: Raw(429, headers=(("retry-after", "3600"),))
    turn_on(project)
    status_when(project, "waiting", "rate limit")

    project.answer({1: "cat"})
    project.settle()

    assert project.get("/llm")["retry_at"] >= began + 3600
    assert len(llm.calls) == 1


@pytest.mark.parametrize("status", [400, 500])
def test_a_row_that_the_server_will_not_take_blocks_no_other(server, owner, llm, guessed, status):
    project = things(owner)
    project.answer({1: "dog"})  # It is every prompt's example.
    bad = {"thing 0", "thing 3"}
    llm.reply = lambda call: Raw(status) if bad & set(map(note_of, call.texts)) else "cat"

    turn_on(project)

    wait_for(lambda: end_the_wait(server, project) or project.get("/llm")["asked"] == 5, "replies")
    assert status_when(project, "done")["refused"] == 1
    assert guessed(project) == dict.fromkeys([2, 3, 5, 6], "cat")


def test_restarts_repeat_no_stored_call_and_a_new_address_needs_a_new_agreement(tmp_path, stand_in):
    with Server(tmp_path, **stand_in.settings) as server, StandIn() as other:
        project = things(server.client("owner", admin=True), 12)
        stand_in.hang_at(4)
        turn_on(project)
        stand_in.wait_for_call(4)
        stand_in.hang_at(8)
        server.worker().send_signal(signal.SIGTERM)  # It ends though its call hangs.
        stand_in.wait_for_call(8)
        server.kill()

        server.env["ROWCALL_LLM_URL"] = other.url
        server.start()
        status = status_when(project, "waiting", "not the one that an owner agreed to")
        assert (status["asked"], status["is_agreed"], other.calls) == (6, False, [])
        assert "has changed" in project.api.get(f"{server.url}{project.path}/settings/llm").text

        turn_on(project)
        status_when(project, "done")
        stored = [*stand_in.rows[:3], *stand_in.rows[4:7], *other.rows]
        assert len(set(stored)) == len(stored) == 12


def test_no_secret_reaches_a_page_a_log_the_database_or_a_backup(tmp_path, stand_in):
    url = stand_in.url.replace("//", "//name:url-password@") + "?token=url-token"
    with Server(tmp_path, **stand_in.settings | {"llm_url": url}) as server:
        project = things(api := server.client("owner", admin=True))
        stand_in.reply = lambda call: KEY if len(stand_in.calls) < 3 else Raw(401, *ECHO)
        turn_on(project)
        status = status_when(project, "waiting")
        assert (status["address"], status["no_class"]) == (stand_in.url, 2)
        assert stand_in.calls[0].path == "/v1/chat/completions?token=url-token"
        assert stand_in.calls[0].headers["authorization"].startswith("Basic ")

        assert server.run("backup", "copy.db").returncode == 0
        pages = [f"{server.url}{project.path}{part}" for part in ("", "/settings/llm")]
        seen = [ok(api.get(each)).content for each in (*pages, project.path, f"{project.path}/llm")]
        seen += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
        for secret in (KEY, "url-password", "url-token"):
            assert not any(secret.encode() in each for each in seen)


def test_it_is_off_without_its_own_key_and_a_bad_one_is_not_shown(tmp_path, stand_in, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another service's")
    with Server(tmp_path, llm_url=stand_in.url, llm_model=MODEL) as server:
        project = things(server.client("owner", admin=True))
        assert project.get("/llm")["address"] is None
        agreed = {"address": stand_in.url, "model": MODEL, "max_rows": 5}
        assert "ROWCALL_LLM_KEY" in refusal(project.request("PUT", "/llm", json=agreed), 409)

        server.env["ROWCALL_LLM_KEY"] = f"{KEY}\n"
        printed = server.run("worker").stderr
        assert "llm_key" in printed
        assert KEY not in printed


def test_the_client_takes_nothing_from_openai_variables_and_logs_no_key(
    stand_in, monkeypatch, caplog
):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "foreign")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: foreign")
    monkeypatch.setenv("OPENAI_LOG", "debug")
    monkeypatch.setenv("ROWCALL_LLM_OPTIONS", '{"temperature": 0}')
    caplog.set_level(logging.DEBUG)
    stand_in.reply = lambda call: Raw(401, *ECHO)

    with pytest.raises(Trouble) as raised:
        Client(Config(**stand_in.settings)).ask(HELLO)

    (call,) = stand_in.calls
    assert "foreign" not in str(call.headers)
    assert call.body["temperature"] == 0
    assert KEY not in caplog.text + str(raised.value)
    assert raised.value.__context__ is None


def test_a_redirect_is_not_followed(stand_in):
    with StandIn() as other:
        stand_in.reply = lambda call: Raw(307, headers=(("location", other.url),))
        with pytest.raises(Trouble, match="redirects"):
            Client(Config(**stand_in.settings)).ask(HELLO)
        assert other.calls == []


def test_a_silent_server_times_out(stand_in):
    stand_in.hang_at(1)
    with pytest.raises(Trouble, match=r"within 0\.2 s"):
        Client(Config(**stand_in.settings, llm_timeout_seconds=0.2)).ask(HELLO)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [(formatdate(2**32, usegmt=True), 86_400), ("1.5", 1.5), ("-3", 0), ("nan", 0), ("soon", 0)],
)
def test_retry_after_is_a_number_or_a_date_and_at_most_a_day(stand_in, header, seconds):
    stand_in.reply = lambda call: Raw(429, headers=(("retry-after", header),))
    with pytest.raises(Trouble) as raised:
        Client(Config(**stand_in.settings)).ask(HELLO)
    assert raised.value.wait == seconds
