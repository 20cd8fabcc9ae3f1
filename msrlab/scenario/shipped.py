"""The scenarios that come with the program."""

from importlib.resources import files
from pathlib import Path


def shipped_scenarios() -> dict[str, Path]:
    return _shipped("*.toml")


def shipped_tables() -> dict[str, Path]:
    return _shipped("*.csv")


def _shipped(pattern: str) -> dict[str, Path]:
    folder = Path(str(files("msrlab.scenarios")))
    return {path.stem: path for path in sorted(folder.glob(pattern))}
