"""The web page in a real Chromium. FEEDHORN_SCREENSHOTS names a folder for a picture of each test's end."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.page import KEY, Page
from tests.support.service import service

PATIENCE_MS = 120_000  # a busy machine may take this long to compile a kernel

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture(scope="package")
def api(browser, tmp_path_factory):
    with service(tmp_path_factory.mktemp("page"), api_keys=KEY) as http:
        http.headers["authorization"] = f"Bearer {KEY}"
        yield http


@pytest.fixture
def window(browser, request):
    """A blank page. Whatever a test does, nothing may throw, be blocked, or load from elsewhere."""
    faults = []
    context = browser.new_context(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")  # saves CPU
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda error: faults.append(error.error.stack))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    context.on(
        "request", lambda sent: sent.url.startswith(("http://127.0.0.1", "blob:", "data:")) or faults.append(sent)
    )
    page = Page(context.new_page())
    yield page
    if folder := os.environ.get("FEEDHORN_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"))
    context.close()
    assert not faults


@pytest.fixture
def page(window, api):
    """The page of a service with no scenes and no fitted models, for a user who has given the key."""
    for scene in api.get("/v1/scenes").json()["scenes"]:
        api.delete(f"/v1/scenes/{scene['id']}")
    for model in api.get("/v1/models").json()["models"]:
        if model["deletable"]:
            api.delete(f"/v1/models/{model['name']}")
    window.context.add_init_script(f"if (location.host) sessionStorage.apiKey = '{KEY}'")
    window.goto(api.server.url)
    return window
