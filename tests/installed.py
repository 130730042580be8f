"""Checks a Rowcall that is installed elsewhere: python -m tests.installed PATH/TO/rowcall"""

import re
import sys
import tempfile
from pathlib import Path

from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.tables.writer import ExportFormat
from tests.support.project import Project, ok
from tests.support.server import Server
from tests.support.tables import CLASSES, animals


def check(server):
    api = server.client_with(server.run("token", "create", "first", "--admin").stdout.strip())
    content, truth = animals(300)
    for method in PROJECT_METHODS:
        settings = {"method": method, "method_settings": {"starting_labels": 20}, "audit": False}
        project = Project.create(api, content, classes=CLASSES, **settings)
        for _ in range(3):
            project.work(15, truth)
        assert project.accuracy(truth) > 0.9, method
    for format in ExportFormat:
        exported = ok(project.request("GET", "/export", params={"format": format})).content
        assert Project.create(api, exported, label_column="rowcall_label").get()["rows"] == 300
    screens = ("", "/label", "/rows", "/map", "/review", "/settings")
    for path in ("/", "/docs", "/projects/new", *(project.path + each for each in screens)):
        for asset in re.findall(r'"(/static/[^"]+)"', ok(api.get(server.url + path)).text):
            ok(api.get(server.url + asset))
    (server.folder / "labeled.csv").write_bytes(animals(100, labeled=100)[0])
    simulated = server.run("simulate", "labeled.csv", "--label-column=label", "--plot=plot.png")
    assert simulated.returncode == 0, simulated.stderr
    assert "Traceback" not in server.log.read_text(), server.log.read_text()


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), "--demo", command=[sys.argv[1]]) as running,
    ):
        check(running)
    print("The installed Rowcall migrates, serves its pages and does the main job.")
