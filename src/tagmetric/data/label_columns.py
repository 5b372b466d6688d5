"""What the columns beside the image column are for."""

import re
from itertools import compress
from typing import NamedTuple

from tagmetric.data.cells import flag
from tagmetric.data.column import Column, listed
from tagmetric.data.photo_table import ColumnChoice, PhotoTable, find_place
from tagmetric.errors import InputError, question

_WORDS_HEADING = re.compile(r"(word|label|tag|keyword)s?\d*")
_WORDS_HINT = re.compile(r"word|label|^tag|tags|choice|class|categor|concept")
_EXIFTOOL_KEYWORDS = re.compile(r"([\w-]+:)*(Keywords|Subject|XPKeywords)")
_PRESENCE_HEADING = re.compile(r"confidence|(is)?(pre|ab)sen(t|ce)")
_PRESENCE_HINT = re.compile(
    r"confiden|presen|absen|score|value|relevan|positive|exists|answer|applies|truth|target|label"
)


class Roles(NamedTuple):
    """A table has either `lists` or `flags`."""

    lists: list[Column]  # their cells are words
    flags: list[Column]  # their headings are words, and their cells say yes or no
    presence: Column | None  # says whether the photo has the word of that row
    group: Column | None
    split: Column | None
    unused: list[Column]


def find_roles(table: PhotoTable, choice: ColumnChoice | None) -> Roles:
    others = [column for column in table.columns if column is not table.image]
    others = [column for column in others if column.heading] or [column for column in others if column.values]
    # A column of flags is a word, even if that word is "group" or "split".
    texts = [column for column in others if not column.holds_flags]
    group, split = _headed("group", texts), _headed("split", texts)
    free = _without(others, group, split)

    lists = _list_columns(table, free) if choice is None else _chosen_columns(table, free, choice)
    lists += _spilled_columns(table, lists)
    flags = [] if lists else _flag_columns(table, free)
    rest = _without(others, *lists, *flags, split)
    group = _headed("group", rest)
    rest = _without(rest, group)
    presence = next((column for column in rest if lists and _tells_presence(table, column, lists[0])), None)
    return Roles(lists, flags, presence, group, split, _without(rest, presence))


def varies_within_a_photo(table: PhotoTable, column: Column) -> bool:
    """Whether it says yes in some of a photo's rows and no in others."""
    return column.holds_flags and _pair_count(table, column) > len(table.image.beside_photos)


def _list_columns(table: PhotoTable, free: list[Column]) -> list[Column]:
    """By a sure heading, or else the one column that could hold words. There are none in a 0/1 table."""
    if headed := _headed_as_words(table, free):
        return headed
    flags = [column for column in free if column.holds_mostly_flags and any(column.beside_photos)]
    texts = [column for column in free if not column.holds_mostly_flags]
    possible = [column for column in texts if column.may_hold_words]
    likely = [column for column in texts if _is_likely_words(column)]
    candidates = likely or possible or texts

    if flags and not texts:
        return []
    if not candidates:
        raise InputError(f"{table.path}: there is no column of words beside {table.image}")
    if free[1:] and not free[0].heading:
        text = "there is no header. Add one, such as image,words, or say which column has the words."
        raise question(f"{table.path}: {text}", "words_column")
    if flags[1:] and not table.is_from_exiftool:
        if not likely:  # beside 0/1 columns, other text is remarks
            return []
        if all(len(column.beside_photos) > 1 for column in flags):
            text = f"are the words in {listed(likely)}, or the headings of 0/1 columns such as {flags[0]}?"
            raise question(f"{table.path}: {text}", "words_column")
    unnumbered_headings = {column.key.rstrip("0123456789") for column in candidates}
    if len(unnumbered_headings) > 1 or (table.is_from_exiftool and free[1:]):
        raise question(f"{table.path}: which column has the words, of {listed(candidates)}?", "words_column")
    return candidates


def _headed_as_words(table: PhotoTable, free: list[Column]) -> list[Column]:
    keywords = [column for column in free if _EXIFTOOL_KEYWORDS.fullmatch(column.heading)]
    if keywords and table.is_from_exiftool:
        return keywords
    return [column for column in free if _WORDS_HEADING.fullmatch(column.key) and not column.holds_flags]


def _is_likely_words(column: Column) -> bool:
    return len(column.values) > 1 and (column.holds_lists or bool(_WORDS_HINT.search(column.key)))


def _chosen_columns(table: PhotoTable, free: list[Column], choice: ColumnChoice) -> list[Column]:
    """One of several 0/1 columns stands for them all."""
    headings = [column.heading for column in table.columns]
    chosen = table.columns[find_place(table.path, [headings], choice, "words_column")]
    if chosen is table.image:
        raise question(f"{table.path}: {chosen} names the photos. Which column has the words?", "words_column")
    flags = [column for column in free if column.holds_mostly_flags]
    return [] if chosen in flags and flags[1:] else [chosen]


def _spilled_columns(table: PhotoTable, lists: list[Column]) -> list[Column]:
    """Words typed without quotes spill into further cells, which is clear only after the last column."""
    headed = [column for column in table.columns if column.heading and column is not table.image]
    if not headed:
        return []
    last = max(headed[-1], table.image, key=lambda column: column.number)
    spilled = [column for column in _without(table.columns[last.number :], *lists) if column.values]
    if spilled and last not in lists:
        cause = "there are more cells than the header has. Put quotation marks around the words"
        raise table.error(table.first_row(spilled[0], bool), cause)
    return spilled


def _flag_columns(table: PhotoTable, free: list[Column]) -> list[Column]:
    if not free[0].heading:
        raise InputError(f"{table.path}: found no header, and the 0/1 columns need their words as headings")
    flags = [column for column in free if column.holds_mostly_flags]
    for column in flags:
        if not column.holds_flags:
            row = table.first_row(column, lambda cell: flag(cell) is None)
            cause = f"column {column} holds {column.cells[row]!r}, not 0 or 1"
            raise table.error(row, f"{cause}. If that column lists words, name it `words`; otherwise correct it")
    return flags


def _tells_presence(table: PhotoTable, column: Column, words: Column) -> bool:
    if not column.values:
        return False
    if _PRESENCE_HEADING.fullmatch(column.key) or set(map(str.lower, column.values)) == {"present", "absent"}:
        return True
    if not varies_within_a_photo(table, column):
        return False
    # Where every photo has a row for every word, only such a column can tell them apart.
    has_every_pair = _pair_count(table, words) == len(table.image.beside_photos) * len(words.beside_photos)
    return has_every_pair or bool(_PRESENCE_HINT.search(column.key))


def _pair_count(table: PhotoTable, column: Column) -> int:
    """How many different pairs there are of a photo and a cell of the column."""
    pairs = zip(table.image.cells, column.cells, strict=True)
    return len(set(compress(pairs, table.has_photo)))


def _headed(key: str, columns: list[Column]) -> Column | None:
    return next((column for column in columns if column.key == key), None)


def _without(columns: list[Column], *unwanted: Column | None) -> list[Column]:
    return [column for column in columns if column not in unwanted]
