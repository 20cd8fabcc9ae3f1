"""Telling the user why there is a wait. It all goes to standard error."""

import signal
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
    """Says so once, and holds Ctrl-C until the step in hand ends.

    Raised inside one of LLVM's callbacks, it would be swallowed, and leave numba to crash later.
    """

    told, interrupted, depth = False, False, 0

    def on_start(self, _: Any) -> None:
        if not self.told:
            self.told = True
            print("Compiling the exchange. Only the first use takes this long.", file=sys.stderr)
        self._step(+1)

    def on_end(self, _: Any) -> None:
        self._step(-1)

    def _step(self, change: int) -> None:
        self.depth += change
        if self.interrupted:
            raise KeyboardInterrupt

    def on_interrupt(self, *_: Any) -> None:
        if not self.depth:
            raise KeyboardInterrupt
        self.interrupted = True


@contextmanager
def compilation_notice() -> Iterator[None]:
    compiling = _Compiling()
    usual = signal.signal(signal.SIGINT, compiling.on_interrupt)
    try:
        with event.install_listener("numba:compile", compiling):
            yield
    finally:
        signal.signal(signal.SIGINT, usual)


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
