"""The finished parts of an unfinished study. A kill at any moment loses only work in hand."""

import sqlite3
import threading
from pathlib import Path
from typing import Any

from msrlab.exchange.errors import InputError

CHECKPOINT = "unfinished.sqlite"
CHECKPOINT_FILES = tuple(CHECKPOINT + ending for ending in ("", "-wal", "-shm", "-journal"))
SET_UP = (
    "PRAGMA locking_mode = EXCLUSIVE",
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = NORMAL",
    "CREATE TABLE IF NOT EXISTS parts (name TEXT PRIMARY KEY, stage TEXT, result BLOB)",
)


class Checkpoint:
    def __init__(self, folder: Path, fingerprint: str) -> None:
        """Open the one in `folder`, or start it. It refuses to serve any other fingerprint."""
        self._folder, self._lock = folder, threading.Lock()  # joblib asks from its own thread.
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(
                folder / CHECKPOINT, timeout=0, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"{folder}: cannot be written ({error}): name another folder"
            ) from None
        try:
            for statement in SET_UP:
                self._ask(statement)
            self._claim(fingerprint.encode())
        except InputError:
            self.close()
            raise

    def _claim(self, fingerprint: bytes) -> None:
        if not self._ask("SELECT 1 FROM parts WHERE name != 'fingerprint' LIMIT 1"):
            self.keep("fingerprint", "", fingerprint)
        if self["fingerprint"] != fingerprint:
            raise self.refusal("whose scenario, data, plug-ins or msrlab version differ from these")

    def refusal(self, why: str) -> InputError:
        return InputError(
            f"{self._folder}: holds an unfinished study {why}. Undo the change to resume it, name "
            f"another folder, or delete {self._folder / CHECKPOINT}* to start again"
        )

    def forget(self) -> None:
        self._ask("DELETE FROM parts WHERE name != 'fingerprint'")

    def __contains__(self, name: str) -> bool:
        return bool(self._ask("SELECT 1 FROM parts WHERE name = ?", name))

    def __getitem__(self, name: str) -> bytes:
        return bytes(self._ask("SELECT result FROM parts WHERE name = ?", name)[0][0])

    def count(self, stage: str) -> int:
        return int(self._ask("SELECT count(*) FROM parts WHERE stage = ?", stage)[0][0])

    def keep(self, name: str, stage: str, result: bytes) -> None:
        self._ask("INSERT OR REPLACE INTO parts VALUES (?, ?, ?)", name, stage, result)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _ask(self, statement: str, *values: Any) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                problem = "another study is running there: wait for it, or name another folder"
            else:
                problem = f"cannot be written ({error}): make room, and the same command resumes"
        except sqlite3.DatabaseError as error:
            problem = f"{CHECKPOINT} is damaged ({error}): delete it to start again"
        raise InputError(f"{self._folder}: {problem}")
