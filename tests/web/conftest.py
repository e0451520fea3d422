import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright
from servers import running


@pytest.fixture(autouse=True)
def keys_in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def serve():
    """serve(collection, needs_token=False, timeout=30) gives an httpx client, with `server`, that sends no token."""
    with ExitStack() as servers:
        yield lambda collection, **options: servers.enter_context(running(collection.path, **options))


@pytest.fixture(scope="package")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture
def page(serve, browser):
    """The test fails if `page.errors` holds anything at its end."""
    context = browser.new_context(viewport={"width": 1360, "height": 860})
    context.set_default_timeout(20_000)
    opened = context.new_page()
    opened.errors = []
    opened.on("console", lambda message: message.type == "error" and opened.errors.append(message.text))
    opened.on("pageerror", lambda error: opened.errors.append(str(error)))
    yield opened
    errors = list(opened.errors)
    context.close()
    assert errors == []
