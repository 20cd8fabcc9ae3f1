import os
import sys
from importlib.resources import files

import pytest
import tomli_w
from streamlit.testing.v1 import AppTest

from benchmarks.browser import NO_BROWSER, chromium, find_browser, serving
from msrlab.cli.dashboard import LOOPBACK
from tests.dashboard.pages import turn_to


@pytest.fixture
def dashboard(monkeypatch, tmp_path):
    """`dashboard(subject, view)` is the AppTest of a path, a shipped name or a dict of tables."""
    # Streamlit makes its script the main module, which any process spawned later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr("streamlit.get_option", {"server.address": LOOPBACK}.get)

    def opened(subject="not_a_consensus", view=None, **address):
        if isinstance(subject, dict):
            path = tmp_path / f"scenario{len(list(tmp_path.iterdir()))}.toml"
            path.write_text(tomli_w.dumps(subject), encoding="utf-8")
            subject = path
        monkeypatch.setattr(sys, "argv", ["app.py", str(subject)])
        script = str(files("msrlab.dashboard") / "app.py")
        app = AppTest.from_file(script, default_timeout=300)
        app.query_params.update(address)
        app.run()
        assert not app.exception
        return turn_to(app, view) if view else app

    return opened


@pytest.fixture(scope="session")
def browser():
    if not find_browser():
        required = os.environ.get("MSRLAB_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)(NO_BROWSER)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    with serving() as started:
        yield started


@pytest.fixture
def page(browser, server):
    """The opening page in Chromium. It may ask nothing of anybody but its own server."""
    outside = []

    def stop(route):
        outside.append(route.request.url)
        route.abort()

    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.route(lambda url: not url.startswith(f"{server.address}/"), stop)
        opened, sockets = context.new_page(), []
        opened.on("websocket", lambda socket: sockets.append(socket.url))
        opened.goto(server.address)
        yield opened
        assert opened.get_by_test_id("stException").count() == 0
    assert outside == []
    assert {url.split("/")[2] for url in sockets} == {server.address.split("/")[2]}
