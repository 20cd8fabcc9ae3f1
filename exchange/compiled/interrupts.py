"""Noticing that numba compiles, and holding Ctrl-C until the step in hand ends.

Raised inside one of LLVM's callbacks, it would be swallowed, and leave numba to fail later.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[], object]) -> None:
        self._tell = tell

    def on_start(self, _: Any) -> None:
        self._tell()

    on_end = on_start


@contextmanager
def on_compiling(tell: Callable[[], object]) -> Iterator[None]:
    """Call `tell` as each step of compiling starts and ends."""
    with event.install_listener("numba:compile", _Listener(tell)):
        yield


class _Held:
    def __init__(self, handler: Callable[..., Any]) -> None:
        self._handler, self._pending = handler, False

    def hold(self, *_: Any) -> None:
        self._pending = True

    def release(self) -> None:
        if self._pending and _in_main_thread():
            self._pending = False
            self._handler(signal.SIGINT, None)


@contextmanager
def interrupts_held() -> Iterator[None]:
    usual = signal.getsignal(signal.SIGINT)
    if not (callable(usual) and _in_main_thread()):  # Then no signal raises anything here.
        yield
        return
    held = _Held(usual)
    signal.signal(signal.SIGINT, held.hold)
    try:
        with on_compiling(held.release):
            yield
    finally:
        signal.signal(signal.SIGINT, usual)
        held.release()


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
