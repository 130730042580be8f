import subprocess
import sys

import psutil

from tests.support.project import Project, ok
from tests.support.server import Server, wait_for
from tests.support.tables import CLASSES, animals


def test_a_restart_resumes_where_it_was(tmp_path):
    content, truth = animals()
    with Server(tmp_path) as server:
        token = server.run("token", "create", "first", "--admin").stdout.removesuffix("\n")
        project = Project.create(server.client_with(token), content, classes=CLASSES, audit=False)
        asked = project.work(20, truth) + project.work(20, truth)
        server.kill()

        server.start()

        assert project.accuracy(truth) > 0.9
        assert {item["row"] for item in project.labels(source="human")} == set(asked)
        assert len(set(project.lease(20)) - set(asked)) == 20


def test_serve_is_private_brings_a_demo_and_takes_its_worker_with_it(tmp_path):
    with Server(tmp_path, "--demo") as server:
        sockets = psutil.Process(server.process.pid).net_connections()
        assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
        assert server.data_dir.stat().st_mode & 0o077 == 0
        assert ok(server.client("anyone").get(server.setup_link())).status_code == 200
        second = server.run("serve", "--port", str(server.port))
        assert second.returncode == 1
        assert "Cannot listen" in second.stderr
        worker = server.worker()

        server.process.kill()

        wait_for(lambda: not worker.is_running() or worker.status() == "zombie", "the worker's end")


def test_the_web_process_loads_no_model():
    code = "import sys, rowcall.web.application; print({'sklearn', 'torch'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
