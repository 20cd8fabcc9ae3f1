"""A scenario as written, with the data files that it may read."""

import hashlib
import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from msrlab.exchange.errors import InputError, suggest
from msrlab.scenario.overrides import plain, with_overrides
from msrlab.scenario.problems import in_file
from msrlab.scenario.shipped import shipped_scenarios
from msrlab.scenario.writing import to_toml
from msrlab.tables import LARGEST_FILE

LARGEST_SCENARIO = 2 * 2**20
FROM_TABLES = "scenario"  # The name of one that was given as a dict.
SCENARIO, MANIFEST = "scenario.toml", "manifest.json"  # In a folder of results.

Given: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Source:
    name: str
    data: dict[str, Any]
    folder: Path | None = None  # Where its paths start. With None it cannot read from disk.
    files: dict[str, bytes] = field(default_factory=dict)  # Those read so far, by path as written.

    @classmethod
    def open(cls, scenario: Given) -> "Source":
        """From a path, the name of a shipped scenario, or the tables of one."""
        if isinstance(scenario, Mapping):
            files: dict[str, bytes] = {}
            return cls(FROM_TABLES, _filed(plain(scenario), files), Path.cwd(), files)
        path = Path(scenario)
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on overlong names)
            shipped = shipped_scenarios()
            if str(scenario) in shipped:
                path = shipped[str(scenario)]
            elif not os.path.exists(path):  # noqa: PTH110
                raise InputError(
                    f"{scenario}: no such file, and no shipped scenario of that name. "
                    + suggest(path.stem, shipped)
                )
        saved = path.name == SCENARIO and path.with_name(MANIFEST).is_file()
        content = read_file(path, math.inf if saved else LARGEST_SCENARIO)
        parsed = cls.from_bytes(content, str(scenario), saved=saved)
        return replace(parsed, folder=path.absolute().parent)

    @classmethod
    def from_bytes(cls, content: bytes, name: str, *, saved: bool = False) -> "Source":
        """A scenario that can read no files. One that was `saved` opens whatever its size."""
        if len(content) > LARGEST_SCENARIO and not saved:
            raise InputError(_too_large(name, LARGEST_SCENARIO))
        try:
            return cls(name, tomllib.loads(content.decode("utf-8-sig")))
        except UnicodeDecodeError:
            raise InputError(f"{name}: is not UTF-8 text: save it as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}: is not valid TOML: {error}{_toml_hint(content)}") from None

    def changed(self, overrides: Mapping[str, Any] | None) -> "Source":
        if not overrides:
            return self
        given: dict[str, bytes] = {}
        with in_file(self.name):
            data = with_overrides(self.data, _filed(overrides, given))
        return replace(self, data=data, files=self.files | given if given else self.files)

    def read(self, file: str) -> bytes:
        if file not in self.files:
            if self.folder is None:
                raise ValueError(
                    f"an uploaded or saved scenario cannot read {file!r} from this computer: "
                    "open the scenario file by its path"
                )
            self.files[file] = read_file(self.folder / file, LARGEST_FILE)
        return self.files[file]

    def to_toml(self) -> str:
        with in_file(self.name):
            return to_toml(self.data)


def _filed(value: Any, files: dict[str, bytes]) -> Any:
    """`value` with a file's name in place of each DataFrame, so that it can be saved and sent."""
    if isinstance(value, Mapping):
        return {key: _filed(item, files) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_filed(item, files) for item in value]
    if not hasattr(value, "columns"):
        return value
    from msrlab.tables.frames import frame_as_csv

    content = frame_as_csv(value)
    name = f"DataFrame-{hashlib.sha256(content).hexdigest()[:12]}.csv"
    files[name] = content
    return name


def read_file(path: Path, largest: float) -> bytes:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path}: is not a file: give the path of one")
        if size > largest:
            raise InputError(_too_large(str(path), largest))
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}): check the path") from None


def _too_large(name: str, largest: float) -> str:
    return f"{name}: is larger than the limit of {largest // 10**6} MB: shorten it"


def _toml_hint(content: bytes) -> str:
    if "“".encode() in content or "”".encode() in content:
        return '. It has curly quotes: use straight ones (")'
    return ". In paths, write / and not \\" if b"\\" in content else ""
