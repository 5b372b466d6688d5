"""Undoing the last write, and nothing that came after it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tagmetric._utils.errors import InputError
from tagmetric._utils.files import sha256
from tagmetric.data.folders import is_hidden
from tagmetric.data.images import is_photo
from tagmetric.tagger.keywords.exiftool import CHARSET, Metadata, batches, check_installed, edit, remove_leftover
from tagmetric.tagger.keywords.fields import IPTC, LISTS, key
from tagmetric.tagger.keywords.journal import JOURNAL, Edit, Journals, Write, one_at_a_time
from tagmetric.tagger.keywords.reading import Photo, read_photos
from tagmetric.tagger.keywords.sidecars import Sidecars

TIME_STEP = 2  # seconds, which even FAT can store


class Changes(NamedTuple):
    keywords: dict[Path, list[str]]
    failures: dict[Path, str]


@one_at_a_time()
def undo_keywords(paths: Sequence[Path], dry_run: bool = False) -> Changes:
    """Remove what the last write added to these photos, and to those at any depth of these folders."""
    check_installed()
    journals, sidecars = Journals(), Sidecars()
    photos = {photo.parent.resolve() / photo.name: photo for path in paths for photo in _journal_photos(path, journals)}
    writes: dict[int, dict[Path, Write]] = {}
    for photo in photos.values():
        for entry in journals.entries(photo):
            writes.setdefault(entry.time, {})[photo] = entry
    for _, entries in sorted(writes.items(), reverse=True):
        was_applied = any(entry.is_applied for entry in entries.values())
        changes = Changes({}, {})
        for batch in batches(list(entries), "removing keywords"):
            done = revert_writes({path: entries[path] for path in batch}, journals, sidecars, dry_run)
            changes.keywords.update(done.keywords)
            changes.failures.update(done.failures)
        if was_applied or any(changes):  # else it was stopped before its first photo
            return changes
    raise InputError(f"nothing to undo: no written keywords are on record in {', '.join(map(str, paths))}")


def _journal_photos(path: Path, journals: Journals) -> Iterator[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such folder or photo")
    if not path.is_dir():
        yield path
    seen = set()
    for parent, folders, names in os.walk(path, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(name for name in folders if not is_hidden(name))
        seen.add(real)
        if JOURNAL in names:
            yield from (Path(parent, name) for name in list(journals.of_folder(Path(parent))))


def revert_writes(entries: dict[Path, Write], journals: Journals, sidecars: Sidecars, dry_run: bool) -> Changes:
    """An entry that fails stays on record for another try, unless its photo is gone."""
    changes, gone = Changes({}, {}), {path for path in entries if not (path.exists() and is_photo(path))}
    changes.failures.update(dict.fromkeys(sorted(gone), "it was moved, renamed or deleted since the write"))
    photos = read_photos([path for path in entries if path not in gone], sidecars)
    steps: dict[Path, dict[Path, list[str] | None]] = {}
    for photo in photos:
        words, own = _reversal(photo, entries[photo.path])
        if problem := photo.problem() or (own and obstacle(photo, own)):
            changes.failures[photo.path] = problem
        elif words or own:
            changes.keywords[photo.path], steps[photo.path] = words, own
    if dry_run:
        return changes

    for path in steps:  # so that an interrupted undo is finished by the next, which then goes no further back
        entries[path].is_applied = True
    journals.save(steps)
    failures = edit([(file, step) for own in steps.values() for file, step in own.items() if step], -TIME_STEP)
    for photo in photos:
        for file, step in steps.get(photo.path, {}).items():
            if step is None:
                file.unlink(missing_ok=True)
            elif file in failures:
                changes.failures[photo.path] = photo.cause(file, failures[file])
                changes.keywords.pop(photo.path, None)
        for file in photo.files.values():
            remove_leftover(file)
    finished = [path for path in entries if path in gone or path not in changes.failures]
    for path in finished:
        journals.entries(path).remove(entries[path])
    journals.save(finished)
    return changes


def obstacle(photo: Photo, files: Iterable[Path]) -> str:
    """Why the files or the journal cannot be written. A read-only file is respected even where it could be replaced."""
    for file in files:
        for path in (file, file.resolve().parent, photo.path.parent):
            if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
                return photo.cause(file, "it is read-only") if path == file else f"the folder {path} is read-only"
    return ""


def _reversal(photo: Photo, entry: Write) -> tuple[list[str], dict[Path, list[str] | None]]:
    """The words that go, and exiftool's arguments for each file, or None to delete it."""
    words, found = set(map(key, entry.words)), set()
    steps: dict[Path, list[str] | None] = {}
    # A manager that has made a sidecar since has carried our words into it.
    later = {name: Edit({}, {}, {}) for name, file in photo.files.items() if file != photo.path}
    for name, change in (later | entry.edits).items():
        if name not in photo.files or photo.metadata[name].problem:
            continue
        file, metadata = photo.files[name], photo.metadata[name]
        removed = {field: _our_items(metadata.fields.get(field, []), field, change, words) for field in LISTS}
        found |= {key(text) for texts in removed.values() for text in texts}
        if file != photo.path and change.created_digest and change.created_digest == sha256(file):
            steps[file] = None
        elif arguments := [f"-{field}-={text}" for field, texts in removed.items() for text in texts]:
            steps[file] = arguments + (_iptc_arguments(metadata, change, removed[IPTC]) if removed[IPTC] else [])
    return [word for word in entry.words if key(word) in found], steps


def _our_items(texts: list[str], field: str, change: Edit, words: set[str]) -> list[str]:
    """The copies of old keywords stay in a list that someone has edited, since managers show that list alone."""
    before, copied = set(change.before.get(field, [])), set(change.copied.get(field, []))
    added = [text for text in texts if key(text) in words and text not in before]
    is_edited = set(texts) - {*added, ""} != (before | copied) - {""}
    return added + [text for text in texts if text in copied and not is_edited]


def _iptc_arguments(metadata: Metadata, change: Edit, removed: list[str]) -> list[str]:
    others = {tag: texts for tag, texts in metadata.fields.items() if tag.startswith("IPTC:") and tag != CHARSET}
    others[IPTC] = [text for text in others[IPTC] if text not in removed]
    left = [text for tag, texts in others.items() if not tag.endswith("RecordVersion") for text in texts]
    if not left:
        return [*metadata.iptc_arguments(), "-IPTC:all="]
    return metadata.iptc_arguments() + [f"-{CHARSET}="] * (change.declared_utf8 and all(map(str.isascii, left)))
