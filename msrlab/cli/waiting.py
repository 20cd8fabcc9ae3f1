"""Telling the user why there is a wait. It all goes to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from msrlab.cli.output import terminal
from msrlab.exchange.compiled.interrupts import on_compiling

PATIENCE = 0.5  # Seconds before a bar appears, so that a short run shows none.


def compilation_notice() -> AbstractContextManager[None]:
    notice = "Compiling the exchange. Only the first use takes this long."
    return on_compiling(cache(lambda: print(notice, file=sys.stderr)))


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
