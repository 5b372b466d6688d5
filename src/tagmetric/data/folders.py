"""Listing folders, and finding a data set's files in them at any depth. Standard library only."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from tagmetric.errors import InputError

# Recycle bins, snapshots and previews, whose photos are deleted ones or copies.
_HIDDEN_NAMES = {
    *("__macosx", "network trash folder", "lost+found"),
    *("$recycle.bin", "recycler", "system volume information", "thumbs.db"),
    *("@eadir", "@tmp", "@sharebin", "@sharesnap", "#recycle", "#snapshot"),  # Synology
    *("@recycle", "@recently-snapshot", "@__thumb", "@transcode"),  # QNAP
    "~snapshot",  # NetApp
}
_HIDDEN_ENDINGS = (".lrdata", ".lrcat-data")  # Lightroom
# These lie beside a photo manager's originals. Elsewhere, their names are those of ordinary folders.
_PREVIEWS_BY_PARENT_ENDING = {
    (".photoslibrary", ".photolibrary", ".aplibrary"): {"resources", "private", "scopes", "thumbnails", "previews"},
    (".cocatalog", "captureone"): {"cache"},
}


def is_hidden(name: str) -> bool:
    name = name.lower()
    return name.startswith(".") or name in _HIDDEN_NAMES or name.endswith(_HIDDEN_ENDINGS)


def _holds_previews(parent: str, name: str) -> bool:
    rules = _PREVIEWS_BY_PARENT_ENDING.items()
    return any(name.lower() in previews and parent.lower().endswith(endings) for endings, previews in rules)


def visible_files(folder: Path) -> Iterator[str]:
    """Paths relative to the folder, with forward slashes, in a fixed order. A linked folder is entered once."""
    return walk(folder, on_unreadable=None)


def walk(folder: Path, on_unreadable: Callable[[OSError], object] | None) -> Iterator[str]:
    """`visible_files`, for a caller that wants to hear of each folder that cannot be listed."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=on_unreadable, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name) and not _holds_previews(parent, name))
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (prefix + name for name in sorted(names) if not is_hidden(name))


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether a path ends as one of the glob patterns does."""
    path = PurePosixPath(name)
    return not any(map(is_hidden, path.parts)) and any(path.match(pattern) for pattern in patterns)


class Members:
    """Files, looked up by how their paths end."""

    def __init__(self, origin: str, paths: Iterable[Path]) -> None:
        self.origin = origin
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            self._by_name[path.name].append(path)

    def all(self, ending: str) -> list[Path]:
        named = self._by_name.get(ending.rpartition("/")[2], [])
        return [path for path in named if f"/{path.as_posix()}".endswith(f"/{ending}")]

    def __getitem__(self, ending: str) -> Path:
        found = self.all(ending)
        if not found:
            raise InputError(f"{self.origin}: {ending} is missing")
        if len(found) > 1:
            raise InputError(f"{self.origin}: {ending} is there twice, as {found[0]} and {found[1]}")
        return found[0]

    def lines(self, ending: str) -> list[str]:
        text = self[ending].read_text(encoding="utf-8-sig", errors="replace")
        return [line.strip() for line in text.splitlines() if line.strip()]
