"""`msrlab dashboard`: what it tells Streamlit, and what it refuses."""

import json
import os
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from msrlab import InputError
from msrlab.cli import dashboard as command
from msrlab.cli.app import app

CARELESS = """
[server]
address = "0.0.0.0"
enableCORS = false
[browser]
gatherUsageStats = true
[theme]
font = "Other:https://fonts.invalid/other.css"
"""
# No socket can be made here, so a lookup of this computer's addresses would raise.
REPORT = """
import json, socket
from streamlit import config, net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins
from msrlab.cli.dashboard import LOOPBACK, configure
socket.socket = socket.getaddrinfo = net_util._make_blocking_http_get = None
configure(LOOPBACK, 8501)
keys = "server.address", "browser.gatherUsageStats", "theme.font", "server.allowedHosts"
print(json.dumps([*map(config.get_option, keys), is_url_from_allowed_origins("http://a.invalid")]))
"""


def test_the_settings_hold_whatever_the_folder_and_the_environment_say(tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(CARELESS)
    env = os.environ | {
        "STREAMLIT_SERVER_ADDRESS": "0.0.0.0",
        "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true",
    }
    printed = subprocess.check_output([sys.executable, "-c", REPORT], cwd=tmp_path, env=env)
    address, statistics, font, hosts, strangers = json.loads(printed)
    assert (address, statistics, strangers) == ("127.0.0.1", False, False)
    assert "fonts.invalid" not in str(font)
    assert hosts == ["127.0.0.1", "localhost"]


@pytest.mark.parametrize(("given", "host"), [([], "127.0.0.1"), (["--host", "::1"], "::1")])
def test_it_listens_where_it_is_told(monkeypatch, given, host):
    told = []
    monkeypatch.setattr(command, "_free_port", lambda _, ports: ports[0])
    monkeypatch.setattr(command, "_announce", lambda *_: None)
    monkeypatch.setattr(command, "configure", lambda *place: place)
    monkeypatch.setattr(
        "streamlit.web.bootstrap.run", lambda *arguments: told.append(arguments[2:])
    )
    assert CliRunner().invoke(app, ["dashboard", "--port", "8600", *given]).exit_code == 0
    assert told == [(["not_a_consensus"], (host, 8600))]


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        command.dashboard(port=taken.getsockname()[1])


def test_a_missing_scenario_is_refused_before_anything_is_served():
    with pytest.raises(InputError, match="hedger"):
        command.dashboard("hedgre")
