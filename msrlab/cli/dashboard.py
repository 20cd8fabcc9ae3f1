"""`msrlab dashboard`."""

import socket
import threading
import time
import webbrowser
from importlib.resources import files
from typing import Annotated, Any

import typer

from msrlab.cli.options import PluginOption, load_plugins
from msrlab.exchange.errors import InputError
from msrlab.tables import LARGEST_FILE

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8521)
OPENING_SCENARIO = "not_a_consensus"
SUBJECT_HELP = "A scenario, a folder that --out wrote, or a CSV file of forecasts."
PORT_HELP = f"By default the first free one from {USUAL_PORTS[0]}."
HOST_HELP = "Where to listen. Anybody who can reach another address can use the dashboard."


def dashboard(
    subject: Annotated[str, typer.Argument(help=SUBJECT_HELP)] = OPENING_SCENARIO,
    port: Annotated[int | None, typer.Option(metavar="N", min=1, max=65535, help=PORT_HELP)] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help=HOST_HELP)] = LOOPBACK,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    plugins: PluginOption = None,
) -> None:
    """Watch the quotes, see why they move, and try another rule."""
    from streamlit.web import bootstrap

    load_plugins(plugins)
    port = _free_port(host, [port] if port else list(USUAL_PORTS))
    _prepare(subject)
    options = configure(host, port)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    threading.Thread(target=_announce, args=(address, browser), daemon=True).start()
    bootstrap.run(str(files("msrlab.dashboard") / "app.py"), False, [subject], options)


def configure(host: str, port: int) -> dict[str, Any]:
    """Set Streamlit up in this process, the same wherever it was started. Returns the options."""
    from streamlit import config, net_util
    from streamlit.web import bootstrap

    # No option turns these off. A config.toml in the working folder could load fonts from
    # anywhere, and a page of another origin makes Streamlit ask the internet for our address.
    vars(config).update(get_config_files=lambda _: [])
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    options = {
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": [LOOPBACK, "localhost"] if host == LOOPBACK else [],
        "server.maxUploadSize": LARGEST_FILE // 10**6,
        "server.headless": True,
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "minimal",
        "client.showErrorLinks": False,
        # Streamlit's own CSV button is not ours to make safe for spreadsheets.
        "client.disableDataExport": True,
        "logger.hideWelcomeMessage": True,
        "logger.level": "warning",
        "runner.magicEnabled": False,
        # A full collection after every frame would take longer than the frame.
        "runner.postScriptGC": False,
        "theme.light.primaryColor": "#0072B2",
        "theme.dark.primaryColor": "#3D9BD6",
    }
    bootstrap.load_config_options(options)
    return options


def _prepare(name: str) -> None:
    """Refuse bad input, and do the waiting, here in the terminal. The page finds the result."""
    import altair  # noqa: F401 (slow to load)

    from msrlab.analysis.history import POOL
    from msrlab.cli.waiting import compilation_notice
    from msrlab.subjects import open_subject

    with compilation_notice():
        subject = open_subject(name)
        if subject.plan is not None:
            _ = subject.run.summary
        if subject.plan is not None and subject.plan.listings:
            subject.history(0).defined(POOL)


def _free_port(host: str, ports: list[int]) -> int:
    if not host.strip():
        raise InputError(f"--host is empty: give an address, or leave it out for {LOOPBACK}")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            reason = str(error.strerror).partition(" (")[0]
        else:
            return port
    raise InputError(f"cannot listen on {host}, port {port} ({reason}): change --port or --host")


def _announce(address: str, browser: bool) -> None:
    from streamlit.runtime import Runtime, RuntimeState

    while not Runtime.exists() or Runtime.instance().state is RuntimeState.INITIAL:
        time.sleep(0.05)
    print(f"The dashboard is at {address}. Press Ctrl+C to stop it.", flush=True)
    if browser:
        webbrowser.open(address)
