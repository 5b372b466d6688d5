"""Parting a table's cells into words, on the evidence of all its cells."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import chain, compress

from tagmetric.data.cells import MISSING_NAMES, SEPARATORS, is_missing, words_in
from tagmetric.data.column import Column
from tagmetric.data.photo_table import PhotoTable
from tagmetric.errors import InputError, question

WordLists = list[list[str]]  # one for each row

_NAMED_SEPARATORS = {"space": " ", "tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "newline": "\n"}
_SPACES = rf"\s|{SEPARATORS}"  # a stray comma among spaces is no part of a word
_ONE_WORD_HEADING = re.compile(r"(word|label|tag|choice|class|category|concept)(name)?$")
_WITHIN_NAMES = " _-'."
_JOINERS = "#/\\+&:~*.-"
_SOME, _MANY = 0.2, 0.4  # shares of the words


def listed_words(table: PhotoTable, columns: list[Column], separator: str | None) -> WordLists:
    if separator:
        separator = _NAMED_SEPARATORS.get(separator.lower(), separator)
        return _split(table, columns, _SPACES if separator == " " else re.escape(separator))
    words = _split(table, columns, SEPARATORS)
    vocabulary = set(chain.from_iterable(compress(words, table.has_photo)))
    is_parted = _shows_its_separator(table, columns[0], words)
    if not is_parted and _spaces_part_words(vocabulary, len(words)):
        return _split(table, columns, _SPACES)
    for joiner in [*_punctuation(vocabulary), " "]:
        if doubtful := _doubtful(vocabulary, joiner, is_parted):
            raise _one_or_several(table, columns[0], words, doubtful, joiner)
    return words


def marks_for_missing(table: PhotoTable, words: WordLists) -> set[str]:
    """NA and the like stand alone or pad a list. One that only ever comes once, and before a true word, is a word."""
    marks = set(filter(is_missing, set(chain.from_iterable(words))))
    words_by_photo: dict[str, list[str]] = defaultdict(list)
    for name, row_words in zip(table.image.cells, words, strict=True):
        words_by_photo[name] += row_words

    def is_word(mark: str) -> bool:
        lists = [photo_words for photo_words in words_by_photo.values() if mark in photo_words]
        leads = any(set(photo_words[photo_words.index(mark) :]) - marks for photo_words in lists)
        repeats = any(photo_words.count(mark) > 1 for photo_words in lists)
        return mark.lower() in MISSING_NAMES and leads and not repeats

    return {mark for mark in marks if not is_word(mark)}


def _split(table: PhotoTable, columns: list[Column], separators: str) -> WordLists:
    words: WordLists = [[] for _ in table.lines]
    for column in columns:
        for row, cell in enumerate(column.cells):
            try:
                words[row] += words_in(cell, separators)
            except InputError as error:
                raise table.error(row, error) from error
    return words


def _shows_its_separator(table: PhotoTable, column: Column, words: WordLists) -> bool:
    """By a row of several words, a cell in brackets, a heading in the singular, a row for each word, or exiftool."""
    rows_by_photo = table.image.beside_photos
    return (
        any(len(row_words) > 1 for row_words in compress(words, table.has_photo))
        or any(re.search(rf"{SEPARATORS}|^\[.*\]$", value) for value in column.values)
        or bool(_ONE_WORD_HEADING.search(column.key))
        or len(rows_by_photo) < 0.8 * rows_by_photo.total()
        or table.is_from_exiftool
    )


def _spaces_part_words(cells: Collection[str], row_count: int) -> bool:
    """Words come in ever new combinations, while a name such as Statue of Liberty always comes whole."""
    tokens = Counter(token for cell in cells for token in cell.split())
    if sum(count for token, count in tokens.items() if token[-1] in _JOINERS) > _SOME * tokens.total():
        return False  # as in sky / sea
    are_long = sum(len(cell.split()) > 2 for cell in cells) > len(cells) / 2
    are_varied = len(cells) > row_count / 2 and tokens.total() > 1.5 * len(tokens)
    return len(cells) > len(tokens) or (are_long and are_varied)


def _punctuation(vocabulary: Collection[str]) -> list[str]:
    characters = set("".join(vocabulary))
    return sorted(character for character in characters if unicodedata.category(character)[0] in "PS")


def _doubtful(vocabulary: Collection[str], joiner: str, is_parted: bool) -> set[str]:
    """The words that may be several with `joiner` between them, if they are enough to ask about."""
    containing = {word for word in vocabulary if joiner in word.strip(joiner)}
    is_usual = joiner in _JOINERS and joiner not in _WITHIN_NAMES and len(containing) > len(vocabulary) / 2
    if not is_parted and (joiner == " " or is_usual):
        return containing
    least = (_MANY if joiner in _WITHIN_NAMES else _SOME) * len(vocabulary)
    joined = _joined(vocabulary, joiner) if len(containing) >= least else set()
    return joined if len(joined) >= least else set()


def _joined(vocabulary: Collection[str], joiner: str) -> set[str]:
    """The words that look like other words joined.

    Most parts of such a word recur, and one of them is free: it stands alone, or both first and last in a word.
    """
    parted = {word: [part.strip() for part in word.split(joiner) if part.strip()] or [word] for word in vocabulary}
    counts = Counter(part for parts in parted.values() for part in set(parts))
    free = {parts[0] for parts in parted.values()} & {parts[-1] for parts in parted.values()}

    def looks_joined(parts: list[str]) -> bool:
        recurring = sum(counts[part] > 1 for part in parts)
        return len(parts) > 1 and recurring > len(parts) / 2 and not free.isdisjoint(parts)

    return {word for word, parts in parted.items() if looks_joined(parts)}


def _one_or_several(table: PhotoTable, column: Column, words: WordLists, doubtful: set[str], joiner: str) -> InputError:
    row, word = next((row, word) for row, row_words in enumerate(words) for word in row_words if word in doubtful)
    used = Counter(re.findall(SEPARATORS, "".join(column.values)))
    usual = max(used, key=used.__getitem__, default=";")
    text = f"is {word!r} one word or several? Give {_typed(joiner)} to part it, or {_typed(usual)} to keep it whole."
    return table.error(row, question(text, "word_separator"))


def _typed(separator: str) -> str:
    """As the user would give it."""
    if separator.isspace():
        return next(name for name, named in _NAMED_SEPARATORS.items() if named == separator)
    return repr(separator)
