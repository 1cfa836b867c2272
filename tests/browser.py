"""Fixtures that open a page in Chromium."""

import os
import shutil
from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    path = (
        os.environ.get("SIFTED_CHROMIUM")
        or shutil.which("chromium")
        or shutil.which("chromium-browser")
    )
    if not path:
        pytest.skip("needs chromium on the PATH, or its path in SIFTED_CHROMIUM")
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards checks that it made no other request and had no error."""
    page = browser.new_page()
    requests = []
    errors = []
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("dialog", lambda dialog: (errors.append("dialog"), dialog.dismiss()))

    opened = set()

    def visit(path, address=""):
        opened.add(Path(path).resolve().as_uri())
        page.goto(Path(path).resolve().as_uri() + address)
        return page

    yield visit
    page.close()
    assert (set(requests), errors) == (opened, [])


def focused(page):
    return page.evaluate("document.activeElement.id")


def fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    return page.evaluate("document.documentElement.scrollWidth") <= 390


def printed_sheets(page):
    """The text of each sheet of paper."""
    with pypdfium2.PdfDocument(page.pdf()) as document:
        return [sheet.get_textpage().get_text_range() for sheet in document]
