"""A stand-in for an OpenAI-compatible server, on a free loopback port."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from tests.support.project import Project, ok
from tests.support.server import wait_for
from tests.support.tables import CLASSES, to_csv

KEY, MODEL = "sk-never-to-be-seen-4711", "stand-in"


class Call(NamedTuple):
    path: str
    headers: Any
    body: dict

    @property
    def texts(self):
        return [each["content"] for each in self.body["messages"]]

    @property
    def row(self):
        return self.texts[-1]


class Raw(NamedTuple):
    status: int | None
    """None hangs up."""
    body: str = ""
    headers: tuple = ()


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return Raw(200, json.dumps({"choices": [choice]}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.calls.append(call := Call(self.path, self.headers, body))
        reply = self.server.reply(call)
        status, text, headers = reply if isinstance(reply, Raw) else completion(reply)
        if status:
            with suppress(ConnectionError):
                self.send_response(status)
                for header in {"content-type": "application/json", **dict(headers)}.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    """`reply` takes a `Call`, and returns the text of a completion or a `Raw`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.settings = {"llm_url": self.url, "llm_model": MODEL, "llm_key": KEY}
        self._gate = threading.Event()
        self.reset()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self.shutdown()
        self.server_close()

    def reset(self):
        self.release()
        self.calls, self.reply = [], lambda call: "cat"

    def hang_at(self, number):
        """That call gets its reply only after `release`."""
        gate, usual = threading.Event(), self.reply
        self._gate = gate
        self.reply = lambda call: (len(self.calls) == number and gate.wait(), usual(call))[1]

    def release(self):
        self._gate.set()

    def wait_for_call(self, number):
        wait_for(lambda: len(self.calls) >= number, f"call {number}")

    @property
    def rows(self):
        return [call.row for call in self.calls]


def notes(owner, texts):
    kinds = {"note": "category"}  # For text, the worker would load a text model.
    return Project.create(owner, as_file(texts), classes=CLASSES, column_kinds=kinds, audit=False)


def as_file(texts):
    return to_csv(["note", "size"], [[text, "big"] for text in texts])


def note_of(text):
    return text.split("\n")[0].removeprefix("note: ")


def turn_on(project, max_rows=500, **choices):
    seen = project.get("/llm")
    agreed = {"address": seen["address"], "model": seen["model"], "max_rows": max_rows}
    return ok(project.request("PUT", "/llm", json=agreed | choices)).json()


def status_when(project, state, saying=""):
    def found():
        status = project.get("/llm")
        return status if status["state"] == state and saying in status["detail"] else None

    return wait_for(found, f"the LLM to be {state} {saying}", seconds=300)
