import http.client
import json
from contextlib import closing

import pytest

from tests.support.project import Project, ok, refusal, upload
from tests.support.tables import CLASSES, animals


def test_the_api_needs_a_valid_token(server):
    assert "unknown" in refusal(server.client_with("rc_wrong").get("/projects"), 401)


def test_a_stranger_cannot_tell_that_a_project_exists(server, project):
    stranger = Project(server.client("stranger", admin=True), project.id)

    assert "not a member" in refusal(stranger.request("GET"), 404)


def test_only_an_admin_creates_projects(server):
    reply = upload(server.client("plain"), animals(9)[0], classes=CLASSES)

    assert refusal(reply, 403) == "Only an admin can do this."


def test_the_last_owner_stays_an_owner(project):
    reply = project.request("PUT", "/members/owner", json={"role": "reader"})

    assert "needs an owner" in refusal(reply, 409)


@pytest.mark.parametrize(
    "headers",
    [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}],
)
def test_a_request_from_another_site_is_refused(project, headers):
    reply = project.request("POST", "/queue", json={"count": 1}, headers=headers)

    assert "another site" in refusal(reply, 403)


@pytest.mark.parametrize(("size", "status"), [(3 * 2**30, 413), (2**30, 401)])
def test_an_upload_is_refused_before_its_body_is_read(server, size, status):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": str(size)}
    connection.request("POST", "/api/v1/projects", headers=headers)

    assert json.load(connection.getresponse())["status"] == status
    connection.close()


def test_a_body_of_unknown_length_is_cut_off_at_the_limit(project):
    blanks = (b" " * 2**20 for _ in range(17))
    headers = {"Content-Type": "application/json"}

    reply = project.request("POST", "/answers", content=blanks, headers=headers)

    assert "16 MB" in refusal(reply, 413)


def test_the_description_lists_the_routes(owner):
    paths = ok(owner.get("/openapi.json")).json()["paths"]

    assert "/api/v1/projects/{project_id}/answers" in paths


def test_a_page_made_for_one_user_cannot_answer_as_another(project):
    body = {"answers": [{"row": 1, "label": "cat"}]}

    reply = project.request("POST", "/answers", json=body, headers={"X-Rowcall-User": "0"})

    assert "Someone else" in refusal(reply, 401)


def test_half_a_character_is_bad_input(project):
    headers = {"Content-Type": "application/json"}

    reply = project.request(
        "POST", "/predict", content=r'{"rows":[{"\ud800":"1"}]}', headers=headers
    )

    assert "unknown column" in refusal(reply, 422)


def test_the_refusal_of_an_overlong_address_is_described(owner, server):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", f"/api/v1/projects?{'x' * 2**16}")
        reply = connection.getresponse()

    described = ok(owner.get("/openapi.json")).json()["paths"]["/api/v1/projects"]["get"]
    assert reply.status == 400
    assert reply.headers.get_content_type() in described["responses"]["400"]["content"]
