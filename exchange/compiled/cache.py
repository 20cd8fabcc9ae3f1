"""Machine code on disk. Whatever is stale, damaged or could not be written is compiled again."""

import hashlib
import pickle
import re
import zlib
from contextlib import AbstractContextManager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

ENGINE = ("msrlab.exchange", "msrlab.agents")
IMPORT = re.compile(r"(?:from (msrlab[\w.]*) import (\([^)]*\)|.*)|import (msrlab[\w.]*))")


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Each file holds a checksum, since damaged machine code would crash or miscalculate, and its
    key, since two processes that save at once may be given the same file name."""

    def save(self, key: Any, data: Any) -> None:
        content = self._dump((key, data))
        super().save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # A damaged pickle can raise anything.
            checksum, content = super().load(key)
            if zlib.crc32(content) == checksum:
                saved_key, data = pickle.loads(content)
                return data if saved_key == key else None
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}


class CheckedCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def _guard_against_spurious_io_errors(self) -> AbstractContextManager[None]:
        return suppress(OSError)


@cache
def source_digest(module: str) -> str:
    """A digest of all the source that can shape the machine code of an entry in `module`.

    That is the module, the engine's kernels, and all that they import: a constant or the order
    of a named tuple's fields is compiled in, wherever it was written.
    """
    waiting, found = [module, *_engine_kernels()], set()
    while waiting:
        if (name := waiting.pop()) in _sources() and name not in found:
            found.add(name)
            waiting += _imports(name)
    text = "\0".join(_sources()[name] for name in sorted(found))
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@cache
def _engine_kernels() -> list[str]:
    """An operation runs kernels from modules that its caller does not import."""
    engine = (name for name in _sources() if name.startswith(ENGINE))
    return [name for name in engine if "exchange.compiled.kernel import" in _sources()[name]]


@cache
def _imports(module: str) -> list[str]:
    """With every name taken from a package, which may be a module too."""
    found = []
    for origin, names, whole in IMPORT.findall(_sources()[module]):
        found += [origin or whole, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))]
    return found


@cache
def _sources() -> dict[str, str]:
    sources = {}
    for package in ("msrlab", *ENGINE):
        folder = Path(str(files(package)))
        for path in folder.rglob("[!.]*.py"):  # Editors and file managers leave hidden ones.
            name = ".".join((package, *path.parts[len(folder.parts) :])).removesuffix(".py")
            sources[name.removesuffix(".__init__")] = path.read_text("utf-8", "replace")
    return sources
