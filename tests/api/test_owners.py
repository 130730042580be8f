"""A project keeps an owner who can sign in."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, animals

_numbers = count()


@pytest.fixture
def founder():
    return f"founder-{next(_numbers)}"


@pytest.fixture
def project(server, founder):
    """Its only owner holds a token, and no password."""
    api = server.client(founder, admin=True)
    return Project.create(api, animals(12)[0], "Pets", classes=CLASSES)


def deactivate(admin, name):
    return admin.patch(f"/users/{name}", json={"active": False})


def test_the_last_owner_is_not_deactivated(server, owner, project, founder):
    assert '"Pets" would have none' in refusal(deactivate(owner, founder), 409)
    heir = project.join(server, f"{founder}-heir", "owner")

    ok(deactivate(owner, founder))

    assert heir.get()["role"] == "owner"


@pytest.mark.parametrize("state", ["deactivated", "invited", "reset"])
def test_an_owner_who_cannot_sign_in_does_not_count(server, owner, project, founder, state):
    other = f"{founder}-heir"
    ok(owner.post("/users", json={"name": other}))
    ok(project.request("PUT", f"/members/{other}", json={"role": "owner"}))
    if state != "invited":
        server.client(other)
        ok(
            owner.post(f"/users/{other}/invitation")
            if state == "reset"
            else deactivate(owner, other)
        )

    for reply in (
        project.request("DELETE", f"/members/{founder}"),
        project.request("PUT", f"/members/{founder}", json={"role": "reader"}),
        deactivate(owner, founder),
    ):
        assert "needs an owner" in refusal(reply, 409)
    ok(project.request("DELETE", f"/members/{other}"))


@pytest.mark.parametrize("leaves", [True, False])
def test_two_owners_cannot_go_at_once(server, owner, project, founder, leaves):
    for _ in range(8):
        other = f"heir-{next(_numbers)}"
        heir = project.join(server, other, "owner")
        with ThreadPoolExecutor(2) as pool:
            first = pool.submit(deactivate, owner, founder)
            if leaves:
                second = pool.submit(heir.request, "DELETE", f"/members/{other}")
            else:
                second = pool.submit(deactivate, owner, other)

        assert [first.result().status_code, second.result().status_code].count(409) == 1
        if first.result().is_success:
            project, founder = heir, other
        assert project.get()["role"] == "owner"
