"""Using a page in Chromium."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def turn_to(page, view):
    page.get_by_role("radio", name=view).click(timeout=60_000)


def open_menu(page):
    expect(page.locator(".msr-title")).to_be_visible()
    page.get_by_role("button", name="Open").first.click()


def open_example(page, name):
    open_menu(page)
    page.get_by_role("combobox", name="An example").fill(name)
    page.get_by_role("option", name=name, exact=True).click()


def upload(page, name, text):
    open_menu(page)
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path().read_text("utf-8")
