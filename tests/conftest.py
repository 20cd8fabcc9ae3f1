from pathlib import Path
from subprocess import CompletedProcess

import pytest
from hypothesis import HealthCheck, settings

from msrlab.cli.app import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker starts on the tests that compile the most, and the others then use its cache."""

    def compiles_most(item):
        return item.path.parent.name in ("soak", "venues")

    items.sort(key=compiles_most, reverse=True)
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("venues" if compiles_most(item) else item.path.stem)
        )


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout with the outside data, and the scenarios that read it."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real data in ../shared is not on this machine")
    return folder


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `msrlab ARGUMENTS` in this process."""

    def run(*arguments):
        monkeypatch.setenv("COLUMNS", "100")
        monkeypatch.setattr("sys.argv", ["msrlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return CompletedProcess(arguments, stop.value.code, *capsys.readouterr())

    return run
