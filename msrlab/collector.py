"""Keeping Python's garbage collector off numba's objects, in processes that msrlab starts.

There are hundreds of thousands of them, and they last as long as the process. Looking through
them again and again, and once more at exit, would take a fifth of a short command's time.
"""

import atexit
import gc
from functools import cache

NEW_OBJECTS_BETWEEN_COLLECTIONS = 50_000

_users_code_ran = False


@cache
def collect_seldom() -> None:
    gc.set_threshold(NEW_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(lambda: gc.unfreeze() if _users_code_ran else gc.freeze())


@cache
def set_loaded_code_aside() -> None:
    """Only the first call counts: what exists by then is not looked at again before exit."""
    gc.freeze()


def note_users_code() -> None:
    """It may leave files open, so the exit keeps the collection in which Python closes them."""
    global _users_code_ran
    _users_code_ran = True
