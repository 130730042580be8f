"""What a person does on the pages."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PASSWORD = "a long enough password"


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def choose_file(page, content, name="table.csv"):
    page.get_by_label("Table file").set_input_files(csv_file(content, name))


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


def click(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def double_click(button, result):
    """With a server so quick that the first click's `result` shows before the second."""
    button.click()
    expect(result).to_be_visible()
    button.page.mouse.down(click_count=2)
    button.page.mouse.up(click_count=2)


def confirm(place, name):
    """Click a button that asks first, and return its question."""
    page, questions = getattr(place, "page", place), []
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    click(place, name)
    return questions[0]


def save(form, button="Save"):
    click(form, button)
    expect(form.get_by_role("status")).not_to_be_empty()


def csv_file(content, name="table.csv"):
    return {"name": name, "mimeType": "text/csv", "buffer": content}


def find_faults(page):
    """What axe-core finds serious, in light on a desk and in dark on a phone."""
    faults = []
    page.evaluate(Axe().axe_script)
    for scheme, width in (("dark", 390), ("light", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 720})
        found = page.evaluate(
            "async () => (await axe.run({resultTypes: ['violations']})).violations"
        )
        faults += [
            f"{page.url}, {scheme}: {rule['id']} at {node['target']}"
            for rule in found
            for node in rule["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
        if not fits_the_window(page):
            faults.append(f"{page.url} is wider than {width} px")
    return faults
