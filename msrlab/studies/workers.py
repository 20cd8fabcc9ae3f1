"""A study's tasks, and running them in this process or on this computer's cores."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from msrlab.collector import collect_seldom, set_loaded_code_aside
from msrlab.exchange.errors import InputError

CANNOT_BE_SENT = (
    "a strategy, a metric or its file holds something that cannot be sent to workers, such as an "
    "open file or a lock: make that inside its functions, or use --workers 1"
)
SECONDS_IDLE = 300  # Before a worker exits.
THREAD_LIMITS = tuple(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"))

# The workers of the last study to finish, by their number. They are slow to start.
_spare: dict[int, Any] = {}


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
    """Workers that no other study has meanwhile; -1 is one for each core.

    joblib's `Parallel` has one pool for the whole process, and kills it when any call stops early.
    """
    from joblib.externals.loky import ProcessPoolExecutor, cpu_count

    count = workers if workers > 0 else cpu_count()
    executor = _spare.pop(count, None) or ProcessPoolExecutor(
        count,
        timeout=SECONDS_IDLE,
        initializer=_serve,
        initargs=(os.getpid(),),
        env={name: os.environ.get(name, "1") for name in THREAD_LIMITS},
    )

    def run(tasks: Iterable[Task]) -> Generator[tuple[str, bytes]]:
        waiting, running = iter(tasks), set[Future[tuple[str, bytes]]]()
        try:
            while True:
                for task in islice(waiting, 2 * count - len(running)):
                    running.add(executor.submit(_work, task))
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        except BrokenProcessPool:
            raise InputError(
                "a worker died, perhaps for lack of memory: try again with fewer --workers"
            ) from None
        except pickle.PicklingError:
            raise InputError(CANNOT_BE_SENT) from None

    try:
        yield run
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise
    _spare.clear()
    _spare[count] = executor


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
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    if os.getppid() == parent:  # A launcher stands between them on some systems.
        threading.Thread(target=follow, daemon=True).start()
