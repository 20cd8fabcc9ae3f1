"""Telling the user why there is a wait. It all goes to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from msrlab.cli.output import terminal

PATIENCE = 0.5  # Seconds before a bar appears, so that a short run shows none.


class _Compiling(event.Listener):  # type: ignore[misc]
    told = False

    def on_start(self, _: Any) -> None:
        if not self.told:
            self.told = True
            print("Compiling the exchange. Only the first use takes this long.", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def compilation_notice() -> Iterator[None]:
    with event.install_listener("numba:compile", _Compiling()):
        yield


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with how much of `total` is done."""
    console, started = terminal(stderr=True), time.monotonic()
    columns = TextColumn(label), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(label, total=total)

    def advance(done: float) -> None:
        bar.update(task, completed=done)
        if time.monotonic() - started > PATIENCE:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
