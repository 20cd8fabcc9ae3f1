"""Keeping Python's garbage collector off numba's objects, in processes that msrlab starts.

There are hundreds of thousands of them, and they last as long as the process. Looking through
them again and again, and once more at exit, would take a fifth of a short command's time.
"""

import atexit
import builtins
import gc
import io
from contextlib import suppress
from functools import cache, wraps
from typing import IO, Any
from weakref import WeakSet

NEW_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@cache
def collect_seldom() -> None:
    gc.set_threshold(NEW_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@cache
def set_loaded_code_aside() -> None:
    """Only the first call counts: what exists by then is not looked at again."""
    gc.freeze()


@cache
def flush_files_at_exit() -> None:
    """For a process that is about to run users' code, which may leave a file open.

    A last collection would not do: it may close a file before the buffer on top of it.
    """
    opened: WeakSet[IO[Any]] = WeakSet()

    @wraps(usual := io.open)
    def remembering(*arguments: Any, **options: Any) -> Any:
        opened.add(file := usual(*arguments, **options))
        return file

    @atexit.register
    def flush() -> None:
        for file in list(opened):
            with suppress(OSError, ValueError):
                file.flush()

    builtins.open = io.open = remembering
