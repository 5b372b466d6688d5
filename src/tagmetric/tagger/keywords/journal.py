"""What each write added to a folder's photos. It is stored before the write, in a hidden file in that folder."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tagmetric._utils.cache import cache_folder
from tagmetric._utils.errors import InputError, one_line
from tagmetric._utils.files import open_without_waiting, write_text
from tagmetric.tagger.keywords.fields import Fields

log = logging.getLogger(__name__)

JOURNAL = ".tagmetric-keywords.json"
_FORMAT = 1


@dataclass
class Edit:
    """What one write changed in one file."""

    before: Fields
    copied: Fields  # the photo's old keywords, into the fields that lacked them
    added: Fields
    declared_utf8: bool = False
    created_digest: str = ""


@dataclass
class Write:
    """One write to one photo."""

    time: int  # the same for all photos of a write
    words: list[str]
    leaves_before: list[str]
    edits: dict[str, Edit]  # by the names in `Sidecars.files`, so that it can point to no other file
    is_applied: bool = False  # until then, it may have reached any number of its files


class Journals:
    """Reads each folder's journal once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[Write]]] = {}

    def of_folder(self, folder: Path) -> dict[str, list[Write]]:
        if (real := folder.resolve()) not in self._folders:
            self._folders[real] = _load(folder / JOURNAL)
        return self._folders[real]

    def entries(self, photo: Path) -> list[Write]:
        """The oldest first. Change the list, then `save`."""
        return self.of_folder(photo.parent).setdefault(photo.name, [])

    def save(self, photos: Iterable[Path]) -> None:
        for folder in {photo.parent for photo in photos}:
            if kept := {name: entries for name, entries in self.of_folder(folder).items() if entries}:
                write_text(folder / JOURNAL, json.dumps({"format_version": _FORMAT, "photos": kept}, default=vars))
            else:
                (folder / JOURNAL).unlink(missing_ok=True)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Two runs on one folder would each save its journal without the other's writes, so the later one waits."""
    lock = FileLock(cache_folder() / "keywords.lock")
    with suppress(OSError):  # a read-only cache stops no command
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("waiting for another write or undo to finish")
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _load(path: Path) -> dict[str, list[Write]]:
    try:
        with open_without_waiting(path) as stream:
            stored = json.load(stream)
        if stored["format_version"] != _FORMAT:
            raise InputError(f"{path}: a newer tagmetric wrote this journal. Upgrade to use it")
        return {_name(name): [_entry(**entry) for entry in entries] for name, entries in stored["photos"].items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InputError(one_line(error)) from error
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path}: this journal of written keywords is damaged. Restore it, or delete it and do without undo there"
        ) from error


def _name(name: str) -> str:
    if Path(name).name != name or name in ("", "..") or "\0" in name:
        raise ValueError(name)
    return name


def _entry(edits: dict[str, Any], **values: Any) -> Write:
    entry = Write(edits={name: Edit(**edit) for name, edit in edits.items()}, **values)
    fields = [part for edit in entry.edits.values() for part in (edit.before, edit.copied, edit.added)]
    lists = [entry.words, entry.leaves_before, *(texts for part in fields for texts in part.values())]
    are_texts = all(isinstance(texts, list) and all(isinstance(text, str) for text in texts) for texts in lists)
    if not are_texts or not isinstance(entry.time, int):
        raise TypeError(entry)
    return entry
