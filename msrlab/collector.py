"""Keeping Python's garbage collector off numba's objects, in processes that msrlab starts.

There are hundreds of thousands of them, and they last as long as the process. Looking through
them again and again would take a fifth of a short command's time.
"""

import atexit
import gc
import io
from contextlib import suppress
from functools import cache

NEW_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@cache
def collect_seldom() -> None:
    gc.set_threshold(NEW_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_leave_without_collecting)


@cache
def set_loaded_code_aside() -> None:
    """Only the first call counts: what exists by then is never looked at again."""
    gc.freeze()


def _leave_without_collecting() -> None:
    for each in gc.get_objects():  # A user's strategy may have left a file open.
        if type(each) in (io.TextIOWrapper, io.BufferedWriter):
            with suppress(OSError, ValueError):
                each.flush()
    gc.freeze()
