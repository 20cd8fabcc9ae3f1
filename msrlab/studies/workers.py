"""A study's tasks, and running them in this process or on this computer's cores."""

import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from msrlab.collector import collect_seldom, flush_files_at_exit, set_loaded_code_aside
from msrlab.exchange.errors import InputError

CANNOT_BE_SENT = (
    "a strategy's class or file holds something that cannot be sent to workers, such as an open "
    "file or a lock: make that inside the strategy's methods, or use --workers 1"
)


class Task(NamedTuple):
    name: str
    work: Callable[..., bytes]
    arguments: tuple[Any, ...]

    def run(self) -> tuple[str, bytes]:
        return self.name, self.work(*self.arguments)


# Runs tasks, taking only a few ahead, and yields their names and results as they finish.
Pool: TypeAlias = Callable[[Iterable[Task]], Generator[tuple[str, bytes]]]


def in_this_process(tasks: Iterable[Task]) -> Generator[tuple[str, bytes]]:
    yield from (task.run() for task in tasks)


@contextmanager
def cores(workers: int) -> Iterator[Pool]:
    from joblib import Parallel, delayed

    parallel = Parallel(
        workers,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=_serve,
        initargs=(os.getpid(),),
    )

    def run(tasks: Iterable[Task]) -> Generator[tuple[str, bytes]]:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="joblib")  # About an early stop.
                yield from parallel(delayed(_work)(task) for task in tasks)
        except BrokenProcessPool:
            raise InputError(
                "a worker died, perhaps for lack of memory: try again with fewer --workers"
            ) from None
        except pickle.PicklingError:
            raise InputError(CANNOT_BE_SENT) from None

    yield run


def _work(task: Task) -> tuple[str, bytes]:
    done = task.run()
    set_loaded_code_aside()  # Without psutil, joblib makes a full collection every second.
    return done


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C and standard output to its parent, and does not outlive it."""

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    collect_seldom()
    flush_files_at_exit()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    if os.getppid() == parent:  # A launcher stands between them on some systems.
        threading.Thread(target=follow, daemon=True).start()
