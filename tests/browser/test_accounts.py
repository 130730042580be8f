from playwright.sync_api import expect

from rowcall.services.people.passwords import MOST_BY_BOTH
from tests.browser.screens import PASSWORD, click, confirm, double_click, save, sign_in
from tests.support.project import ok


def test_a_token_is_shown_once_and_works_until_it_is_revoked(page, server):
    page.goto("/account")
    page.get_by_label("What is it for?").fill("Nightly export")
    click(page, "Create token")
    token = page.locator("#token").inner_text()
    ok(server.client_with(token).get("/projects"))
    page.reload()
    assert token not in page.content()
    confirm(page.locator("li", has_text="Nightly export"), "Revoke")
    expect(page.locator("#tokens li")).to_have_count(0)
    assert server.client_with(token).get("/projects").status_code == 401


def test_a_changed_password_is_needed_and_guessing_is_throttled(page, admin):
    page.goto("/account")
    form = page.locator("#password")
    form.get_by_label("Current password").fill("not the password")
    form.get_by_label("New password").fill("another long password")
    click(form, "Change password")
    expect(form.get_by_role("alert")).to_have_text("The current password is wrong.")
    form.get_by_label("Current password").fill(PASSWORD)
    save(form, "Change password")
    click(page, "Sign out")
    sign_in(page, admin, "another long password")

    click(page, "Sign out")
    for _ in range(MOST_BY_BOTH + 1):
        sign_in(page, admin)
    expect(page.get_by_role("alert")).to_contain_text("Too many wrong passwords")
    expect(page.get_by_label("Name")).to_have_value(admin)


def test_an_admin_invites_promotes_and_deactivates(page, api, browser, server):
    page.get_by_role("link", name="Users").click()
    expect(page.locator("#workers")).to_contain_text("Alive")
    page.get_by_label("Name of the new user").fill("guest o'hare")
    click(page, "Create user")
    first, entry = page.locator("#invitation").inner_text(), page.locator("li", has_text="o'hare")
    assert "password, sessions, tokens" in confirm(entry, "New link")
    expect(page.locator("#invitation")).not_to_have_text(first)

    with browser.new_page() as guest:
        assert guest.goto(first).status == 404
        guest.goto(page.locator("#invitation").inner_text())
        guest.get_by_label("Password").fill(PASSWORD)
        click(guest, "Save and sign in")
        expect(guest.get_by_text("Ask an owner to add you")).to_be_visible()
        assert guest.goto(f"{server.url}/admin").status == 403
        click(entry, "Make admin")
        expect(entry.locator(".badge")).to_have_text("Admin")
        assert guest.reload().status == 200
        confirm(entry, "Deactivate")
        expect(entry).to_contain_text("Deactivated")
        guest.reload()
        assert "/login" in guest.url
    click(entry, "Activate")
    expect(entry).not_to_contain_text("Deactivated")


def test_a_double_click_acts_once_though_the_list_has_changed(page, new_user):
    name, questions = new_user(), []
    page.goto("/admin")
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    entry = page.locator("#users li").filter(has=page.get_by_text(name, exact=True))
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))

    double_click(entry.get_by_role("button", name="Make admin"), entry.locator(".badge.labeling"))
    double_click(entry.get_by_role("button", name="New link"), page.locator("#invitation"))

    expect(page.get_by_role("heading", name=f"Link for {name}", exact=True)).to_be_visible()
    assert (len(posts), len(questions)) == (2, 1)
