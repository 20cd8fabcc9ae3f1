"""Running a study's tasks on a Dask cluster."""

import itertools
import pickle
import sys
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from msrlab import __version__
from msrlab.exchange.errors import InputError
from msrlab.studies.workers import CANNOT_BE_SENT, Pool, Task

SECONDS_TO_CONNECT = 10
TASKS_AHEAD = 3  # For each of the cluster's threads.


@contextmanager
def cluster(address: str, plugins: Collection[type]) -> Iterator[Pool]:
    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'msrlab[cluster]'") from None
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address}: cannot connect ({error}): "
            "give the address that `dask scheduler` prints"
        ) from None

    def run(tasks: Iterable[Task]) -> Generator[tuple[str, bytes]]:
        waiting, running = iter(tasks), distributed.as_completed(loop=client.loop)
        while True:
            room = TASKS_AHEAD * max(1, sum(client.nthreads().values())) - running.count()
            for task in itertools.islice(waiting, max(0, room)):
                try:
                    sent = cloudpickle.dumps(task)
                except (pickle.PicklingError, TypeError):
                    raise InputError(CANNOT_BE_SENT) from None
                running.add(client.submit(_run_sent, sent, __version__, pure=False))
            if running.is_empty():
                return
            yield from (future.result() for future in running.next_batch())

    with client, ExitStack() as stack:
        # The workers cannot import a user's modules, so their code travels with the tasks.
        for name in {plugin.__module__ for plugin in plugins} & sys.modules.keys():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            yield run
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise InputError(
                f"--scheduler {address}: the cluster failed ({type(error).__name__}): "
                "check its log, and run the study again"
            ) from None


def _run_sent(task: bytes, version: str) -> Any:
    if version != __version__:
        raise InputError(f"a worker has msrlab {__version__}: install {version} on every worker")
    return pickle.loads(task).run()
