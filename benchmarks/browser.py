"""A dashboard in a process of its own, and a real browser to look at it."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socket import create_server
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
NO_BROWSER = f"none of {', '.join(BROWSERS)} is on the PATH"


class Server(NamedTuple):
    address: str
    process: int


def find_browser() -> str | None:
    return next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


@contextmanager
def serving(
    *arguments: str, folder: Path | None = None, python: str = sys.executable
) -> Iterator[Server]:
    """`msrlab dashboard ARGUMENTS`, started in `folder`."""
    with create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [python, "-m", "msrlab", "dashboard", *arguments]
    line += ["--no-browser", "--port", str(port)]
    with subprocess.Popen(line, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = f"http://127.0.0.1:{port}"
            if process.stdout is None or address not in process.stdout.readline():
                raise RuntimeError("the dashboard did not start")
            yield Server(address, process.pid)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
