"""The scenarios that come with the program."""

from importlib.resources import files
from pathlib import Path


def shipped_scenarios() -> dict[str, Path]:
    folder = Path(str(files("msrlab.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}
