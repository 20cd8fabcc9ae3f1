"""Running a study's tasks on a Dask cluster."""

import itertools
import pickle
import platform
import sys
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from msrlab.exchange.errors import InputError
from msrlab.studies.workers import CANNOT_BE_SENT, Pool, Task
from msrlab.version import __version__

SECONDS_TO_CONNECT = 10
TASKS_AHEAD = 3  # For each of the cluster's threads.
SECONDS_BETWEEN_LOOKS = 1
NO_WORKERS = (
    "The cluster has no workers, so the study is waiting. Start one with `dask worker {address}`."
)


@contextmanager
def cluster(address: str, plugins: Collection[Any]) -> Iterator[Pool]:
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

    with client, ExitStack() as stack:
        # The workers cannot import a user's modules, so their code travels with the tasks.
        for name in {plugin.__module__ for plugin in plugins} & sys.modules.keys():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            yield partial(_run_on, client, address)
        except ModuleNotFoundError as error:
            raise InputError(
                f"--scheduler {address}: a worker lacks a module ({error}): install msrlab "
                f"{__version__}, and whatever your plug-ins import, on every worker"
            ) from None
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise InputError(
                f"--scheduler {address}: the cluster failed ({type(error).__name__}): "
                "check its log, and run the study again"
            ) from None


def _run_on(client: Any, address: str, tasks: Iterable[Task]) -> Generator[tuple[str, bytes]]:
    waiting, running, told = iter(tasks), set[Any](), False
    finished: SimpleQueue[Any] = SimpleQueue()
    while True:
        threads = client.nthreads()
        room = TASKS_AHEAD * max(1, sum(threads.values())) - len(running)
        for task in itertools.islice(waiting, max(0, room)):
            future = client.submit(pickle.loads, _packed(task), pure=False)
            running.add(future)
            future.add_done_callback(finished.put)
        if not running:
            return
        if not (threads or told):  # Some clusters start workers only once there is work.
            print(NO_WORKERS.format(address=address), file=sys.stderr)
        told = not threads
        done = []
        with suppress(Empty):
            done.append(finished.get(timeout=SECONDS_BETWEEN_LOOKS))
            done += [finished.get() for _ in range(finished.qsize())]
        running.difference_update(done)
        yield from (future.result() for future in done)


class _Errand(NamedTuple):
    """Unpickling it runs the task. So Dask is handed only `pickle.loads` and bytes: the scheduler
    needs no msrlab, and a worker that lacks it reports an error, where it would have died."""

    task: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_sent, (self.task, _versions())


def _packed(task: Task) -> bytes:
    import cloudpickle

    try:
        return pickle.dumps(_Errand(cloudpickle.dumps(task)))
    except (pickle.PicklingError, TypeError):
        raise InputError(CANNOT_BE_SENT) from None


def _versions() -> dict[str, str]:
    return {"msrlab": __version__, "Python": ".".join(platform.python_version_tuple()[:2])}


def _run_sent(task: bytes, needed: dict[str, str]) -> Any:
    for name, version in _versions().items():  # A plug-in's bytecode crashes any other Python.
        if version != needed[name]:
            raise InputError(
                f"a worker has {name} {version}, and this computer has {needed[name]}: "
                f"start every worker with {name} {needed[name]}"
            )
    return pickle.loads(task).run()
