"""What a person does on the pages."""

from playwright.sync_api import expect

PASSWORD = "a long enough password"


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def choose_file(page, content, name="table.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.get_by_label("Table file").set_input_files(file)


def shown_row(page):
    card = page.locator("#stage .row-card")
    expect(card).to_be_visible()
    return int(card.get_attribute("data-row"))


def press(page, key):
    """Press a key once a row is on the screen, and return that row."""
    row = shown_row(page)
    page.keyboard.press(key)
    return row


def wait_until_saved(page):
    expect(page.locator("#saving")).to_have_text("All saved")


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
