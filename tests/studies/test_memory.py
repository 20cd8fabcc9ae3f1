"""A study needs about the memory of one run, however many cells and seeds it has."""

import tracemalloc

import pytest

import msrlab
from tests.studies.making import CASES, study_of


def peak(work):
    work()  # Compiles and imports.
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("wide_study", {"duration": 2000, "study.replications": 40}),
        (
            "large_search",
            {"agents.a.count": 150_000, "agents.a.rate": 1e-4, "study.attack.replications": 2},
        ),
    ],
)
def test_a_study_takes_at_most_twice_the_memory_of_one_run(name, overrides):
    path = CASES / f"{name}.toml"

    def one_run():
        run = msrlab.run(path, overrides=overrides)
        return run.summary, run.attack

    assert peak(lambda: msrlab.study(path, 1, overrides=overrides)) < 2 * peak(one_run)


def test_memory_does_not_grow_with_cells_times_outcomes():
    def with_cells(count):
        noise = {"strategy": "noise", "size": 1, "times": [1]}
        tables = study_of([noise], replications=1, vary={"rules.fee": list(range(count))})
        tables["event"] = {"outcomes": {"to": 5000}}
        return peak(lambda: msrlab.study(tables, 1))

    assert with_cells(24) - with_cells(4) < 20 * 100_000  # One plan takes over 600,000 bytes.
