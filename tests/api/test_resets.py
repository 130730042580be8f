"""A password reset ends every way in."""

import pytest

from rowcall.config import Config
from rowcall.db.migrate import open_database
from rowcall.db.models import CredentialKind
from rowcall.domain.errors import InvalidInput, NotSignedIn
from rowcall.services.people import accounts, credentials, passwords, users
from tests.api.test_accounts import PASSWORD, browser, invite, is_signed_in, sign_in
from tests.support.project import ok


def caller_for(database, secret):
    with database.read() as session:
        return credentials.identify(session, CredentialKind.SESSION, secret)


@pytest.mark.parametrize("way", ["api", "command"])
def test_a_reset_ends_the_password_the_sessions_and_the_tokens(server, owner, way):
    name = f"reset-by-{way}"
    invite(server, owner, name)
    page, program = browser(server, "192.0.2.20"), server.client(name)
    sign_in(page, name)

    if way == "api":
        link = ok(owner.post(f"/users/{name}/invitation")).json()["link"]
    else:
        link = server.run("password", "reset", name).stdout.strip()

    assert (is_signed_in(page), program.get("/projects").status_code) == (False, 401)
    assert [sign_in(page, name, each).status_code for each in (PASSWORD, "")] == [401, 401]
    listed = next(each for each in ok(owner.get("/users")).json() if each["name"] == name)
    assert not listed["has_password"]
    page.post(f"/invitation/{link.rpartition('/')[2]}", data={"password": "another long password"})
    assert is_signed_in(page)


def test_a_reset_lifts_a_lockout(server, owner):
    invite(server, owner, "locked")
    page = browser(server, "192.0.2.21")
    for _ in range(passwords.MOST_BY_BOTH):
        sign_in(page, "locked", "not the password")
    assert sign_in(page, "locked").status_code == 429

    link = ok(owner.post("/users/locked/invitation")).json()["link"]

    assert sign_in(page, "locked").status_code == 401
    page.post(link, data={"password": PASSWORD})
    assert sign_in(page, "locked").status_code == 303


@pytest.mark.parametrize("action", ["sign-in", "change"])
def test_a_reset_overtakes_a_password_check(server, owner, monkeypatch, action):
    name, database, verify = f"overtaken-{action}", server.database, passwords.verify
    invite(server, owner, name)
    caller = caller_for(database, accounts.sign_in(database, name, PASSWORD, "here"))

    def verify_then_reset(*arguments):
        assert verify(*arguments)
        return bool(ok(owner.post(f"/users/{name}/invitation")))

    monkeypatch.setattr(passwords, "verify", verify_then_reset)
    if action == "sign-in":
        with pytest.raises(NotSignedIn):
            accounts.sign_in(database, name, PASSWORD, "here")
    else:
        with pytest.raises(InvalidInput):
            accounts.change_password(database, caller, PASSWORD, "another long password", "here")


def test_a_request_under_way_gets_no_token_and_no_link(server, owner):
    invite(server, owner, "hasty")
    ok(owner.patch("/users/hasty", json={"admin": True}))
    caller = caller_for(server.database, accounts.sign_in(server.database, "hasty", PASSWORD, "x"))

    ok(owner.post("/users/hasty/invitation"))

    with pytest.raises(NotSignedIn), server.database.write() as session:
        users.invite_again(session, caller, "hasty")
    with pytest.raises(NotSignedIn), server.database.write() as session:
        credentials.create_own_token(session, caller, "spare")


def test_resetting_the_only_admin_does_not_reopen_the_setup(tmp_path):
    database = open_database(Config(data_dir=tmp_path))
    with database.write() as session:
        link = accounts.offer_setup(session)
    caller = caller_for(database, accounts.complete_setup(database, link, "only", PASSWORD))

    with database.write() as session:
        users.invite_again(session, caller, "only")

    with database.write() as session:
        assert accounts.offer_setup(session) is None
