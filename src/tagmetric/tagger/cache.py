"""What a model has made of each photo, kept on disk so that a later search reads only new and changed photos."""

import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagmetric.data.images import MIN_SIDE, READER_VERSION, read_image
from tagmetric.errors import InputError, one_line
from tagmetric.files import PathLike
from tagmetric.tagger.loading import load_model

log = logging.getLogger(__name__)

Outcome = np.ndarray | str  # every word's confidence, or why the photo cannot be used
_TABLE = "CREATE TABLE IF NOT EXISTS photos (path BLOB PRIMARY KEY, stamp TEXT, confidences BLOB, checksum INTEGER)"


class _Key(NamedTuple):
    path: bytes
    stamp: str

    @classmethod
    def of(cls, path: Path) -> "_Key":
        status = path.stat()
        return cls(os.fsencode(path.absolute()), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")


def outcomes(model: PathLike, digest: str, paths: Sequence[Path]) -> Iterator[tuple[Path, Outcome]]:
    """Known photos first, and then the others. The model itself is loaded only if there are others."""
    with closing(_Cache(digest)) as cache:
        fresh = {}
        for path in paths:
            try:
                key = _Key.of(path)
                stored = cache.get(key)
                if stored is not None and not stored.size:
                    read_image(path, MIN_SIDE)  # it failed last time, but the cause may have passed
            except (OSError, InputError) as error:
                yield path, one_line(error)
                continue
            if stored is not None and stored.size:
                yield path, stored
            else:
                fresh[path] = key
        if fresh:
            for path, problem, confidences, _ in load_model(model).judge(list(fresh)):
                cache.put(fresh[path], confidences)
                yield path, problem or confidences


class _Cache:
    """Confidences by photo, and an empty array for a photo that failed. A fault costs a warning and some time."""

    def __init__(self, digest: str) -> None:
        home_cache = os.path.expanduser("~/.cache")  # noqa: PTH111 (pathlib raises for a user without a home)
        folder = Path(os.environ.get("XDG_CACHE_HOME") or home_cache, "tagmetric")
        self._path = folder / f"{''.join(filter(str.isalnum, digest))[:24]}.{READER_VERSION}.sqlite"
        self._database: sqlite3.Connection | None = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, isolation_level=None)
            self._database.executescript(f"PRAGMA synchronous = OFF; {_TABLE}")
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            self._give_up(error)

    def get(self, key: _Key) -> np.ndarray | None:
        query = "SELECT confidences, checksum FROM photos WHERE path = ? AND stamp = ?"
        for content, checksum in self._execute(query, key):
            if isinstance(content, bytes) and zlib.crc32(content) == checksum:
                return np.frombuffer(content, "<f4")
        return None

    def put(self, key: _Key, confidences: np.ndarray) -> None:
        content = confidences.astype("<f4").tobytes()
        self._execute("REPLACE INTO photos VALUES (?, ?, ?, ?)", (*key, content, zlib.crc32(content)))

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _execute(self, statement: str, values: Sequence[object]) -> list[tuple[object, ...]]:
        try:
            return self._database.execute(statement, values).fetchall() if self._database else []
        except (sqlite3.Error, UnicodeDecodeError) as error:  # the latter, if SQLite's message quotes damaged bytes
            self._give_up(error)
            return []

    def _give_up(self, error: Exception) -> None:
        log.warning("%s: searching without this cache (%s). It is safe to delete", self._path, error)
        self.close()
