"""A study that runs in the background, whatever its tab does meanwhile."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from threading import Thread

from msrlab.studies.design import Design
from msrlab.studies.result import Study, run_study


class StudyJob:
    def __init__(self, design: Design) -> None:
        self.source = design.source
        self.stage, self.share = "Starting", 0.0
        self.stopped = False
        self.result: Future[Study] = Future()
        Thread(target=self._run, args=(design,), daemon=True).start()

    @property
    def study(self) -> Study | None:
        return self.result.result() if self.result.done() and not self.result.exception() else None

    def stop(self) -> None:
        """It ends as soon as a task does."""
        self.stopped = True

    def _run(self, design: Design) -> None:
        try:
            self.result.set_result(run_study(design, None, None, None, self._progress))
        except Exception as error:  # Raised again where the result is asked for.
            self.result.set_exception(error)

    @contextmanager
    def _progress(self, stage: str, total: float) -> Iterator[Callable[[float], None]]:
        def advance(done: float) -> None:
            if self.stopped:
                raise CancelledError
            self.stage, self.share = stage, done / total

        yield advance
