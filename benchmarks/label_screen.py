"""Time the Label screen in a real browser, and weigh its page.

    python -m benchmarks.label_screen DATA/adult.csv.gz

The file's last column holds the true labels, which answer the rows.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from rowcall.db.models import CredentialKind
from rowcall.services.people import accounts, credentials
from rowcall.web.dependencies import SESSION_COOKIE
from tests.support.project import Project
from tests.support.server import Server

PRESSES = 60
READING_MS = 300
DELAYS_MS = (0, 100)

_CARD = "#stage .row-card"
# From the key's own time stamp to just after the frame that shows another row.
_STOPWATCH = """card => {
  const shown = () => document.querySelector(card)?.dataset.row;
  window.lap = new Promise((done) => addEventListener("keydown", function start(key) {
    if (key.key !== "Enter" && document.getElementById("filter")) return;
    removeEventListener("keydown", start, true);
    const before = shown();
    const look = () => [before, undefined].includes(shown())
      ? requestAnimationFrame(look)
      : setTimeout(() => done(performance.now() - key.timeStamp));
    requestAnimationFrame(look);
  }, true));
}"""
_WEIGHT = "performance.getEntries().reduce((sum, one) => sum + (one.transferSize ?? 0), 0)"


def label_screen(server: Server, table: pd.DataFrame) -> dict[str, float]:
    truth = table.iloc[:, -1].tolist()
    content = table.iloc[:, :-1].to_csv(index=False).encode()
    classes = sorted(set(truth))
    project = Project.create(
        server.client("owner", admin=True), content, classes=classes, audit=False
    )
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        page = playwright.chromium.launch(executable_path=found).new_page()
        page.context.add_cookies([_login(server, "owner")])
        page.goto(f"{server.url}{project.path}/label")
        page.wait_for_selector(_CARD)
        figures = {"label page with its first rows, kB": page.evaluate(_WEIGHT) / 1000}
        for delay in DELAYS_MS:
            _delay_network(page, delay)
            times = [_answer(page, truth, classes) for _ in range(PRESSES)]
            for share in (50, 95):
                name = f"key press to next row, {delay} ms of delay, p{share}, ms"
                figures[name] = float(np.percentile(times, share))
    return figures


def _login(server: Server, name: str) -> dict[str, str]:
    with server.database.write() as session:
        user = accounts.get_user(session, name)
        secret = credentials.issue(session, CredentialKind.SESSION, user.id)
    return {"name": SESSION_COOKIE, "value": secret, "url": server.url}


def _delay_network(page: Page, delay: int) -> None:
    tools = page.context.new_cdp_session(page)
    tools.send("Network.enable")
    unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    tools.send("Network.emulateNetworkConditions", unlimited | {"latency": delay})


def _answer(page: Page, truth: list[str], classes: list[str]) -> float:
    """Milliseconds until the next row shows. Waiting for the queue counts."""
    page.wait_for_timeout(READING_MS)
    label = truth[int(page.get_attribute(_CARD, "data-row")) - 1]
    page.evaluate(_STOPWATCH, _CARD)
    if page.locator("#filter").count():
        page.fill("#filter", label)
        page.keyboard.press("Enter")
    else:
        button = page.locator("#classes button").nth(classes.index(label))
        page.keyboard.press(button.get_attribute("data-key"))
    return page.evaluate("window.lap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    table = pd.read_csv(parser.parse_args().file, dtype=str, keep_default_na=False)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        figures = label_screen(server, table)
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
