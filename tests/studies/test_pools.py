"""Studies that run at the same time."""

import pytest

from msrlab.studies.workers import Task, cores


def test_a_study_that_stops_leaves_the_workers_of_another():
    tasks = [Task(str(size), bytes, (size,)) for size in range(30)]
    with cores(2) as pool:
        results = pool(tasks)
        first = next(results)
        with pytest.raises(KeyboardInterrupt), cores(2) as other:
            for _ in other(tasks):
                raise KeyboardInterrupt
        assert dict([first, *results]) == {str(size): bytes(size) for size in range(30)}
