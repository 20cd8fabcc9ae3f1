"""A scenario saved with the data that it read, so that the copy runs as the original did."""

import re
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from msrlab.scenario.source import SCENARIO, Source
from msrlab.storage.upgrades import as_it_ran

DATA = "data"


def write_scenario(folder: Path, source: Source) -> None:
    copies = {file: _copy_name(number, file) for number, file in enumerate(source.files, 1)}
    for file, copy in copies.items():
        (folder / DATA).mkdir(exist_ok=True)
        (folder / copy).write_bytes(source.files[file])
    text = replace(source, data=_pointing_at(copies, source.data)).to_toml()
    (folder / SCENARIO).write_text(text, encoding="utf-8")


def read_scenario(folder: Path, manifest: dict[str, Any]) -> Source:
    """It can read the saved data and no other file."""
    source = Source.from_bytes((folder / SCENARIO).read_bytes(), str(folder / SCENARIO), saved=True)
    as_it_ran(source.data, folder, manifest)
    copies = [name for name in manifest["files"] if name.startswith(f"{DATA}/")]
    return replace(source, files={name: (folder / name).read_bytes() for name in copies})


def _copy_name(number: int, file: str) -> str:
    name = re.sub(r"^\d+-", "", PurePath(file).name)
    return f"{DATA}/{number}-" + re.sub(r"[^A-Za-z0-9._-]", "_", name)[-100:]


def _pointing_at(copies: dict[str, str], data: Any, key: str = "") -> Any:
    """A study may set a file too, as `"agents.panel.forecasts.file" = ["a.csv", "b.csv"]`."""
    if isinstance(data, list):
        return [_pointing_at(copies, item, key) for item in data]
    if isinstance(data, dict):
        return {name: _pointing_at(copies, value, name) for name, value in data.items()}
    names_a_file = isinstance(data, str) and key.rpartition(".")[2] == "file"
    return copies.get(data, data) if names_a_file else data
