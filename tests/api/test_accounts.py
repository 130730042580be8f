import httpx
import pytest
from sqlalchemy import select, update

from rowcall.db.models import Credential, CredentialKind, User
from rowcall.services.people import accounts
from tests.support.project import ok, refusal
from tests.support.server import Server

PASSWORD = "a long enough password"


def browser(server, address, **headers):
    """Tests come through a trusted proxy, which says what address they have."""
    headers = {"X-Forwarded-For": address, **headers}
    return httpx.Client(
        base_url=server.url, headers=headers, verify=False, trust_env=False, timeout=60
    )


def invite(server, owner, name):
    secret = ok(owner.post("/users", json={"name": name})).json()["link"].rpartition("/")[2]
    accounts.accept_invitation(server.database, secret, PASSWORD)
    return secret


def sign_in(client, name, password=PASSWORD):
    return client.post("/login", data={"name": name, "password": password})


def is_signed_in(client):
    return client.get("/api/v1/projects").is_success


def expire(server, name, kind):
    with server.database.write() as session:
        user_id = select(User.id).filter_by(name=name).scalar_subquery()
        session.execute(
            update(Credential).filter_by(user_id=user_id, kind=kind).values(expires_at=1)
        )


def test_an_invitation_works_once_and_expires(server, owner):
    used = invite(server, owner, "invited")
    link = ok(owner.post("/users/invited/invitation")).json()["link"]
    guest = browser(server, "192.0.2.1")
    assert guest.get(f"/invitation/{used}").status_code == 404
    assert guest.get(link).status_code == 200

    expire(server, "invited", CredentialKind.INVITATION)

    assert guest.get(link).status_code == 404
    assert "already" in refusal(owner.post("/users", json={"name": "INVITED"}), 409)


def test_a_session_cookie_is_locked_down_and_expires(server, owner):
    invite(server, owner, "cookie")
    plain, secure = (
        browser(server, "192.0.2.2"),
        browser(server, "192.0.2.2", **{"X-Forwarded-Proto": "https"}),
    )

    cookie = sign_in(plain, "cookie").headers["set-cookie"]

    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, "Secure" in cookie) == (
        True,
        True,
        False,
    )
    assert "Secure" in sign_in(secure, "cookie").headers["set-cookie"]
    assert is_signed_in(plain)
    expire(server, "cookie", CredentialKind.SESSION)
    assert not is_signed_in(plain)


def test_guessing_is_throttled_without_locking_the_user_out(server, owner):
    invite(server, owner, "guessed")
    guesser, user = browser(server, "192.0.2.3"), browser(server, "192.0.2.4")
    for _ in range(5):
        sign_in(guesser, "guessed", "not the password")

    refused = sign_in(guesser, "Guessed")

    assert (refused.status_code, is_signed_in(guesser)) == (429, False)
    assert "Too many wrong passwords" in refused.text
    sign_in(user, "guessed")
    assert is_signed_in(user)


def test_a_new_password_ends_the_other_sessions(server, owner):
    invite(server, owner, "changer")
    here, there = browser(server, "192.0.2.5"), browser(server, "192.0.2.6")
    for client in (here, there):
        sign_in(client, "changer")
    change = {"current": "not the password", "new": "another long password"}
    assert "current password" in refusal(here.put("/api/v1/password", json=change), 422)

    ok(here.put("/api/v1/password", json=change | {"current": PASSWORD}))

    assert (is_signed_in(here), is_signed_in(there)) == (True, False)
    sign_in(there, "changer", change["new"])
    assert is_signed_in(there)


def test_the_command_line_resets_a_password(server, owner):
    invite(server, owner, "forgetful")

    secret = server.run("password", "reset", "forgetful").stdout.strip().rpartition("/")[2]

    assert browser(server, "192.0.2.7").get(f"/invitation/{secret}").status_code == 200
    assert 'no user "nobody"' in server.run("password", "reset", "nobody").stderr


def test_deactivating_ends_sessions_tokens_and_logins(server, owner):
    invite(server, owner, "leaver")
    page, program = browser(server, "192.0.2.8"), server.client("leaver")
    sign_in(page, "leaver")

    ok(owner.patch("/users/leaver", json={"active": False}))

    sign_in(page, "leaver")
    assert (is_signed_in(page), program.get("/projects").status_code) == (False, 401)
    assert "yourself" in refusal(owner.patch("/users/owner", json={"admin": False}), 409)


def test_a_token_is_stored_hashed_and_revocable_by_its_holder_alone(server, owner):
    holder = server.client("holder")
    token = ok(holder.post("/tokens", json={"name": "nightly"})).json()["token"]
    listed = ok(holder.get("/tokens")).json()[-1]
    with server.database.read() as session:
        assert token not in str([*session.execute(select(Credential.__table__)), listed])
    assert owner.delete(f"/tokens/{listed['id']}").status_code == 404
    ok(server.client_with(token).get("/projects"))

    ok(holder.delete(f"/tokens/{listed['id']}"))

    assert server.client_with(token).get("/projects").status_code == 401


@pytest.mark.parametrize(
    ("origin", "status"), [("https://labels.example", 201), ("https://other.example", 403)]
)
def test_behind_a_proxy_that_hides_the_host(proxied, origin, status):
    api = proxied.client("admin", admin=True)

    reply = api.post("/users", json={"name": "colleague"}, headers={"Origin": origin})

    assert reply.status_code == status
    assert not reply.is_success or reply.json()["link"].startswith(
        "https://labels.example/invitation/"
    )


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxied")
    with Server(folder, "--no-worker", public_url="https://labels.example") as running:
        yield running
