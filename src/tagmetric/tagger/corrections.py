"""Corrections: a yes or a no for some words of some photos, as the pages save them. All else stays unknown."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagmetric._utils.cache import Cache
from tagmetric._utils.errors import InputError
from tagmetric.data.collection import Collection
from tagmetric.data.duplicates import find_duplicates
from tagmetric.data.image_digest import image_digest
from tagmetric.data.labels.cells import heading_key, is_missing, parse_bool
from tagmetric.data.labels.keywords import normalise_word
from tagmetric.data.labels.text_table import UnknownEncodingError, read_table
from tagmetric.data.paths import PhotoFolder
from tagmetric.data.photos import format_count, report_skipped

log = logging.getLogger(__name__)

_COLUMNS = ("image", "word", "present")
_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@])")


class Correction(NamedTuple):
    photo: Path
    digest: str  # of its pixels, so the correction holds for its copies too
    word: str
    is_present: bool


class _Mark(NamedTuple):
    line: int
    image: str
    pixels: str
    word: str
    is_present: bool


def fingerprint(digest: str) -> str:
    """The table's `pixels`, which tell one IMG_0001.jpg from another. Its letters keep a spreadsheet from rounding."""
    return f"px{digest[:12]}"


def read_corrections(
    tables: Sequence[Path], folder: Path, cache: Cache, exclude: Iterable[str] = ()
) -> list[Correction]:
    """One for each photo and word. A later table overrules an earlier one."""
    photos, excluded = PhotoFolder(folder), {normalise_word(word).casefold() for word in exclude}
    merged: dict[tuple[str, str], Correction] = {}
    for table in tables:
        merged |= _corrections_in(table, photos, cache)
    return [correction for (_, word), correction in merged.items() if word not in excluded]


def _corrections_in(table: Path, photos: PhotoFolder, cache: Cache) -> dict[tuple[str, str], Correction]:
    found: dict[tuple[str, str], Correction] = {}
    lines: dict[tuple[str, str], int] = {}
    problems = []
    for mark in list(_marks(table)):
        try:
            photo = _find_photo(mark, table, photos, cache)
            digest = image_digest(cache, photo)
        except InputError as error:
            problems.append(f"{table}, line {mark.line}: {error}")
            continue
        key = digest, mark.word.casefold()
        first = found.setdefault(key, Correction(photo, digest, mark.word, mark.is_present))
        line = lines.setdefault(key, mark.line)
        if first.is_present != mark.is_present:
            raise InputError(f"{table}, line {mark.line}: line {line} says the opposite of {mark.word!r} in that photo")
    if not found:
        raise InputError(problems[0] if problems else f"{table}: it has no correction, as no row has a 1 or a 0")
    report_skipped(problems, "correction")
    yeses = sum(correction.is_present for correction in found.values())
    count = format_count(len({digest for digest, _ in found}), "photo")
    log.info("%s: %d yes and %d no, in %s", table, yeses, len(found) - yeses, count)
    return found


def _marks(path: Path) -> Iterator[_Mark]:
    try:
        table = read_table(path, lambda cell: heading_key(cell) in _COLUMNS)
    except UnknownEncodingError as error:
        raise InputError(f"{error} Save it as CSV in UTF-8") from error
    header = next((row for row in table.rows if set(_COLUMNS) <= set(map(heading_key, row.cells))), None)
    if header is None:
        raise InputError(f"{path}: corrections need the columns image, word and present, as the pages save them")
    headings = list(map(heading_key, header.cells))
    if repeated := [name for name in (*_COLUMNS, "pixels") if headings.count(name) > 1]:
        raise InputError(f"{path}, line {header.line}: there are two columns named {repeated[0]}")
    for row in table.below(header):
        cells = {heading: _FORMULA_GUARD.sub("", row.cell(place)) for place, heading in enumerate(headings)}
        image, word, present = (cells[name] for name in _COLUMNS)
        if is_missing(present):
            continue
        # In a table of labels, these can be a tick and a no. Here they could as well be a rejection and a doubt.
        if (is_present := parse_bool(present)) is None or present.lower() in ("x", "-1"):
            raise InputError(f"{path}, line {row.line}: present is {present!r}, but must be 1, 0 or empty")
        if not image or not word:
            raise InputError(f"{path}, line {row.line}: there is no {'word' if image else 'image name'}")
        yield _Mark(row.line, image, cells.get("pixels", "").lower(), normalise_word(word), is_present)


def _find_photo(mark: _Mark, table: Path, photos: PhotoFolder, cache: Cache) -> Path:
    names = dict.fromkeys([mark.image, mark.image.replace("\\", "/")])
    named = [base / name for base in (photos.path, Path(), table.parent) for name in names if (base / name).is_file()]
    namesakes = [photos.path / name for name in photos.matches(mark.image)]
    if not named and not namesakes:
        raise InputError(f"{mark.image} is not in {photos.path}, the working folder or the table's folder")
    if mark.pixels:
        for photo in [*named, *namesakes]:
            if fingerprint(image_digest(cache, photo)) == mark.pixels:
                return photo
        raise InputError(f"{photo} is not the photo that was corrected: its pixels differ")
    first, *others = named or namesakes
    if other := next((photo for photo in others if not photo.samefile(first)), None):
        raise InputError(f"{mark.image} may be {first} or {other}. Give its full path")
    return first


def new_words(known: Iterable[str], named: Iterable[str], corrections: Iterable[Correction]) -> list[str]:
    """The `named` words and those that some photo was given, unless they are `known` in any case."""
    spellings: dict[str, str] = {}
    for word in [*named, *(correction.word for correction in corrections if correction.is_present)]:
        spellings.setdefault(word.casefold(), word)
    taken = {word.casefold() for word in known}
    return [word for key, word in spellings.items() if key not in taken]


def as_labels(
    corrections: Iterable[Correction], digests: Sequence[str], words: Iterable[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For these photos and words: where a correction says yes, and where one says anything."""
    columns, of_photos = {word.casefold(): column for column, word in enumerate(words)}, np.array(digests)
    is_yes, is_marked = np.zeros((2, len(digests), max(columns.values()) + 1), bool)
    for _, digest, word, is_present in corrections:
        if (column := columns.get(word.casefold())) is not None:
            rows = of_photos == digest
            is_yes[rows, column], is_marked[rows, column] = is_present, True
    return is_yes, is_marked


def photos_of(corrections: Iterable[Correction]) -> dict[str, Path]:
    """By their digests."""
    return {correction.digest: correction.photo for correction in corrections}


def with_words(collection: Collection, words: Sequence[str]) -> Collection:
    """With further words, which are unknown in every photo."""
    if not words:
        return collection
    labels, ignored = _padded(collection, 0, len(words))
    return replace(collection, words=np.append(collection.words, words), labels=labels, ignored=ignored)


def with_photos(collection: Collection, corrections: Sequence[Correction], cache: Cache) -> Collection:
    """With the corrected photos that it lacks, to train on. All their words are unknown."""
    assert collection.paths is not None
    present = {image_digest(cache, path) for path in collection.paths} if corrections else set()
    if not (
        added := sorted((digest, str(path)) for digest, path in photos_of(corrections).items() if digest not in present)
    ):
        return collection
    ids, paths = zip(*added, strict=True)  # a name could be that of a labelled photo in another folder
    labels, ignored = _padded(collection, len(added), 0)
    return replace(
        collection,
        ids=np.append(collection.ids, ids),
        paths=np.append(collection.paths, paths),
        labels=labels,
        ignored=ignored,
        is_test=np.pad(collection.is_test, (0, len(added))),
        groups=None if collection.groups is None else np.append(collection.groups, ids),
        duplicates=find_duplicates([*collection.paths.tolist(), *paths], cache),
    )


def corrected(collection: Collection, corrections: Sequence[Correction], cache: Cache) -> Collection:
    """A correction overrules a label."""
    if not corrections:
        return collection
    assert collection.paths is not None
    digests = [image_digest(cache, path) for path in collection.paths]
    is_yes, is_marked = as_labels(corrections, digests, collection.words.tolist())
    ignored = None if collection.ignored is None else collection.ignored & ~is_marked
    return replace(collection, labels=np.where(is_marked, is_yes, collection.labels), ignored=ignored)


def _padded(collection: Collection, photos: int, words: int) -> tuple[np.ndarray, np.ndarray]:
    ignored = np.zeros_like(collection.labels) if collection.ignored is None else collection.ignored
    widths = (0, photos), (0, words)
    return np.pad(collection.labels, widths), np.pad(ignored, widths, constant_values=True)
