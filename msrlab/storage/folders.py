"""Result folders: written whole or not at all, and never over anything else.

A folder's `manifest.json` says what it holds, in which format, and each file's SHA-256.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msrlab.exchange.errors import InputError
from msrlab.scenario.source import MANIFEST as MANIFEST
from msrlab.storage.checkpoint import CHECKPOINT
from msrlab.storage.surroundings import carry_over, copy_access, is_file_managers
from msrlab.version import __version__

FORMAT_VERSION = 2
SET_ASIDE = ".earlier-"


def kind_of(folder: Path) -> str | None:
    """What a folder's manifest says it holds, such as "run"; None if it has no manifest of ours."""
    return _manifest(folder).get("msrlab")


def require_replaceable(folder: Path, kind: str, also: Collection[str] = ()) -> None:
    """Refuse a place that holds anything but an earlier result of this kind, or `also` these."""
    with explained(folder):
        place = _place(folder)
        if Path.cwd().is_relative_to(place):
            raise InputError(f"{folder}: is the working folder or holds it: name a new one")
        if not next(each for each in (place, *place.parents) if each.exists()).is_dir():
            raise InputError(f"{folder}: is a file, or lies under one: name a new folder")
        manifest = _manifest(place)
        ours = {MANIFEST, *manifest.get("files", ())} if manifest.get("msrlab") == kind else set()
        ours |= {parent.as_posix() for name in ours for parent in Path(name).parents}
        for path in place.rglob("*"):
            name = path.relative_to(place).as_posix()
            if not (name in ours or name in also or is_file_managers(path)):
                raise InputError(
                    f"{folder}: holds {name!r}, which is not part of a saved {kind}: "
                    "name a new or empty folder"
                )
        _refuse_edits(folder, manifest.get("files", {}))


def _place(folder: Path) -> Path:
    """Where a path leads. A loop of links is an OSError, which `Path.resolve` does not raise."""
    with suppress(FileNotFoundError, NotADirectoryError):
        folder.stat()
    return Path(os.path.realpath(folder))


def _refuse_edits(folder: Path, digests: dict[str, str]) -> None:
    """A saved file that somebody has edited holds their work. Nobody edits Parquet by hand."""
    for name, digest in digests.items():
        path = folder / name
        if path.suffix != ".parquet" and path.is_file() and _digest(path) != digest:
            raise InputError(
                f"{folder}: {name} has been edited since it was saved, and saving here would "
                "lose that: name another folder, or move the file out of this one"
            )


@contextmanager
def writing(folder: Path, kind: str, also: Collection[str] = (), **details: Any) -> Iterator[Path]:
    """A draft folder to fill. It takes the place of `folder` only once it is whole and on disk."""
    require_replaceable(folder, kind, also)
    with explained(folder):
        place = _place(folder)
        draft = place.with_name(f".{place.name}.draft-{secrets.token_hex(4)}")
        draft.mkdir(parents=True)
        try:
            if place.exists():
                copy_access(place, draft)
            yield draft
            seal(draft, kind, **details)
            require_replaceable(folder, kind, also)
            carry_over(place, draft)
            _swap(draft, place)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def seal(folder: Path, kind: str, **details: Any) -> None:
    """Write the manifest of all that `folder` holds, and flush it all to disk."""
    files = (path for path in folder.rglob("*") if path.is_file() and not is_file_managers(path))
    paths = sorted(path for path in files if path.name != MANIFEST)
    with ThreadPoolExecutor() as pool:  # Hashing needs the processor, and flushing the disk.
        flushed, digests = pool.map(_flush, paths), list(pool.map(_digest, paths))
        list(flushed)
    names = [path.relative_to(folder).as_posix() for path in paths]
    manifest = {
        "msrlab": kind,
        "format_version": FORMAT_VERSION,
        "program_version": __version__,
        **details,
        "files": dict(zip(names, digests, strict=True)),
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    _flush(folder / MANIFEST)


def read_manifest(folder: Path, kind: str) -> dict[str, Any]:
    manifest = _manifest(folder)
    if manifest.get("msrlab") != kind:
        raise InputError(f"{folder}: is not a saved {kind}: {_what_instead(folder, manifest)}")
    if manifest.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{folder}: is in format {manifest.get('format_version')}, from msrlab "
            f"{manifest.get('program_version')}; this is msrlab {__version__}: upgrade it"
        )
    for name in manifest["files"]:
        path = Path(os.path.realpath(folder / name))
        if not (path.is_relative_to(folder.resolve()) and path.is_file()):
            raise InputError(f"{folder}: lacks its file {name!r}: copy the whole folder")
    return manifest


def altered_files(folder: Path, manifest: dict[str, Any]) -> list[str]:
    return [name for name, digest in manifest["files"].items() if _digest(folder / name) != digest]


def require_unaltered(folder: Path, manifest: dict[str, Any]) -> None:
    if altered := altered_files(folder, manifest):
        raise InputError(
            f"{folder}: {altered[0]} has changed since it was saved: "
            "restore it, or run the scenario again into a new folder"
        )


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    whole = isinstance(manifest, dict) and isinstance(manifest.get("files"), dict)
    return manifest if whole else {}


def _what_instead(folder: Path, manifest: dict[str, Any]) -> str:
    if "msrlab" in manifest:
        return f"it holds a {manifest['msrlab']}"
    if (folder / CHECKPOINT).exists():
        return "it holds an unfinished study. Run its command again to finish it"
    if folder.exists():
        return f"it has no readable {MANIFEST}. Give a folder that --out wrote"
    for sibling in folder.parent.glob("*"):
        if sibling.name.startswith(folder.name + SET_ASIDE):
            return f"a save was interrupted, and the earlier result is in {sibling}"
    return "there is no such folder"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _swap(draft: Path, place: Path) -> None:
    """No portable call swaps two folders, so the earlier one steps aside first."""
    earlier = place.with_name(place.name + SET_ASIDE + secrets.token_hex(4))
    try:
        if place.exists():
            place.rename(earlier)
        draft.rename(place)
    finally:
        if earlier.exists() and not place.exists():
            earlier.rename(place)
    shutil.rmtree(earlier, ignore_errors=True)


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"{folder}: cannot be written ({reason}). Nothing saved earlier has changed"
        ) from None
