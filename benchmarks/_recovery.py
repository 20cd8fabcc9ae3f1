"""`push_left` on logs of known crowds. It is slow, so it runs only when it is named."""

from collections.abc import Iterator

from benchmarks.measure import Figure
from tests.fitting.made_up import random_crowd, recovered

LOGS = 60


def figures() -> Iterator[Figure]:
    near = covered = 0
    for seed in range(LOGS):
        truth, found = recovered(crowd := random_crowd(seed), seed)
        miss, inside = found["value"] - truth, found["low"] <= truth <= found["high"]
        near, covered = near + (abs(miss) <= 0.1), covered + inside
        name = f"Error at trust {crowd.trust:g}, whim {crowd.whim:g}, truth {truth:.2f}"
        yield Figure(name, miss, "covered" if inside else "not covered")
    yield Figure("Recovered within 0.1", near, f"of {LOGS}", at_least=LOGS)
    yield Figure("Covered by the 95% interval", covered, f"of {LOGS}", at_least=0.9 * LOGS)
