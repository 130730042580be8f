import shutil
from itertools import count

import pytest
from playwright.sync_api import expect, sync_playwright

from rowcall.services.people import accounts, passwords
from tests.browser.screens import PASSWORD, sign_in

expect.set_options(timeout=60_000)
_numbers = count(1)
_REFUSED_REQUEST = ("Failed to load resource", "Response Status Error Code")
_REPLACED_REQUEST = ("htmx:afterRequest", "htmx:sendAbort")


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visitor(browser, server):
    """A page with no login. A script error or a breach of the content policy fails the test."""
    faults = []

    def note(message):
        # Chromium and htmx also log each refused or replaced request, which are caused on purpose.
        expected = message.text.startswith(_REFUSED_REQUEST + _REPLACED_REQUEST)
        if message.type == "error" and not expected:
            faults.append(message.text)

    context = browser.new_context(base_url=server.url)
    context.on("console", note)
    context.on("weberror", lambda fault: faults.append(fault.error.message))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def new_user(server):
    """Makes a user who can sign in, and returns the name."""

    def create(*, admin=False):
        name = f"browser-{next(_numbers)}"
        password_hash = passwords.hash_password(PASSWORD)
        with server.database.write() as session:
            accounts.ensure_user(session, name, admin=admin).password_hash = password_hash
        return name

    return create


@pytest.fixture
def admin(new_user):
    return new_user(admin=True)


@pytest.fixture
def api(server, admin):
    with server.client(admin) as client:
        yield client


@pytest.fixture
def page(visitor, admin):
    visitor.goto("/login")
    sign_in(visitor, admin)
    return visitor
