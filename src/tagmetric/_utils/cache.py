"""A size-limited disk cache of features and predictions. If it fails, a command warns and goes on without it."""

import hashlib
import json
import logging
import math
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import zstandard

from tagmetric._utils.errors import InputError
from tagmetric._utils.files import flatten, unflatten

log = logging.getLogger(__name__)

MEGABYTES = 2000
_PACKAGE = Path(__file__).parents[1]
Key = Sequence[Any]  # JSON values: all that an entry depends on
Arrays = dict[str, Any]  # whatever `flatten` takes
_SETUP = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS contents (key BLOB PRIMARY KEY, content BLOB);
CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, used REAL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_use ON uses (used);
"""
_FAULTS = sqlite3.Error, UnicodeDecodeError  # the latter, if SQLite's message quotes damaged bytes


@cache
def code_digest() -> str:
    """A digest of our source, for entries that any edit may change. Features have versions of their own."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(_PACKAGE.rglob("*.py"))))).hexdigest()


def digest(tree: Mapping[str, Any]) -> str:
    """A digest of arrays, for use in a key."""
    return hashlib.sha256(_to_bytes(tree)).hexdigest()


def cache_folder() -> Path:
    home_cache = os.path.expanduser("~/.cache")  # noqa: PTH111 (pathlib raises for a user without a home)
    return Path(os.environ.get("XDG_CACHE_HOME") or home_cache, "tagmetric")


class Cache:
    """When it is full, it evicts the least recently used entries, but none that this run has used."""

    def __init__(self) -> None:
        self._path = cache_folder() / "cache.sqlite"
        self._most_bytes, self._start = _megabytes() * 10**6, time.time()
        self._lock, self._used = threading.Lock(), list[bytes]()
        self._database: sqlite3.Connection | None = None
        if self._most_bytes:
            try:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._database = sqlite3.connect(self._path, timeout=30, check_same_thread=False)
                self._database.executescript(_SETUP)
            except (OSError, *_FAULTS) as error:
                self._give_up(error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._in_transaction(lambda database: self._make_room(database, 0))
        with self._lock:
            self._close()

    def remember(self, key: Key, compute: Callable[[], Arrays]) -> Arrays:
        if (entry := self.get(key)) is None:
            self.put(key, entry := compute())
        return entry

    def get(self, key: Key) -> Arrays | None:
        name, query = _name(key), "SELECT content FROM contents WHERE key = ?"
        row = self._in_transaction(lambda database: database.execute(query, [name]).fetchone())
        try:
            entry = row and _from_bytes(zstandard.decompress(row[0]))
        except (zstandard.ZstdError, TypeError):  # its checksum tells damage
            return None
        self._used += [name] if row else []
        return entry

    def put(self, key: Key, entry: Arrays) -> None:
        def write(database: sqlite3.Connection) -> None:
            if len(content) < min(self._most_bytes / 2, 9e8) and self._make_room(database, len(content)):
                database.execute("REPLACE INTO contents VALUES (?, ?)", [_name(key), content])
                database.execute("REPLACE INTO uses VALUES (?, ?)", [_name(key), time.time()])

        if self._database:
            content = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(_to_bytes(entry))
            self._in_transaction(write)

    def _make_room(self, database: sqlite3.Connection, wanted: int) -> bool:
        used, self._used = self._used, []
        database.executemany("UPDATE uses SET used = ? WHERE key = ?", [(time.time(), name) for name in used])
        size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, "
        while database.execute(f"{size}pragma_page_size").fetchone()[0] + wanted > self._most_bytes:
            oldest = database.execute("SELECT key FROM uses WHERE used < ? ORDER BY used", [self._start]).fetchone()
            if not oldest:
                return False
            database.execute("DELETE FROM contents WHERE key = ?", oldest)
            database.execute("DELETE FROM uses WHERE key = ?", oldest)
        return True

    def _in_transaction(self, action: Callable[[sqlite3.Connection], Any]) -> Any:
        with self._lock:
            if self._database is None:
                return None
            try:
                with self._database:
                    return action(self._database)
            except _FAULTS as error:
                self._give_up(error)
                return None

    def _give_up(self, error: Exception) -> None:
        log.warning("%s: going on without this cache (%s). It is safe to delete", self._path, error)
        self._close()

    def _close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None


def _megabytes() -> int:
    text = os.environ.get("TAGMETRIC_CACHE_MB") or str(MEGABYTES)
    if not text.isdecimal():
        raise InputError(f"TAGMETRIC_CACHE_MB must be a whole number of megabytes, not {text!r}")
    return int(text)


def _name(key: Key) -> bytes:
    return hashlib.sha256(json.dumps(key).encode()).digest()


def _to_bytes(tree: Mapping[str, Any]) -> bytes:
    """A line that lists the arrays, and their bytes. An .npz would take longer than the work that it saves."""
    arrays = flatten(tree)
    listing = json.dumps([(name, array.dtype.str, array.shape) for name, array in arrays.items()])
    return b"".join([listing.encode(), b"\n", *(array.tobytes() for array in arrays.values())])


def _from_bytes(content: bytes) -> Arrays:
    arrays, offset = {}, content.index(b"\n") + 1
    for name, dtype, shape in json.loads(content[:offset]):
        arrays[name] = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape).copy()
        offset += arrays[name].nbytes
    return unflatten(arrays)
