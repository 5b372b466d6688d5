"""A column that says whether the photo has the word of that row, as the Confidence of Open Images does."""

import re
from itertools import compress

from tagmetric.data.cells import flag, is_missing
from tagmetric.data.column import Column
from tagmetric.data.photo_table import PhotoTable

_SURE_HEADING = re.compile(r"confidence|(is)?(pre|ab)sen(t|ce)")
_HINT = re.compile(r"confiden|presen|absen|score|value|relevan|positive|exists|answer|applies|truth|target|label")


def tells_presence(table: PhotoTable, column: Column, words: Column) -> bool:
    if not column.values:
        return False
    if _SURE_HEADING.fullmatch(column.key) or set(map(str.lower, column.values)) == {"present", "absent"}:
        return True
    if not varies_within_a_photo(table, column):
        return False
    # Where every photo has a row for every word, only such a column can tell them apart.
    has_every_pair = _pair_count(table, words) == len(table.image.beside_photos) * len(words.beside_photos)
    return has_every_pair or bool(_HINT.search(column.key))


def says_absent(presence: Column, cell: str) -> bool:
    if cell.lower() in ("present", "absent"):
        return cell.lower() == "absent"
    if "absen" in presence.key:
        return flag(cell) is True
    if is_missing(cell):  # a blank among ticks says no, but a missing confidence says nothing
        return presence.holds_flags and "confiden" not in presence.key
    return flag(cell) is False


def varies_within_a_photo(table: PhotoTable, column: Column) -> bool:
    """Whether it says yes in some of a photo's rows and no in others."""
    return column.holds_flags and _pair_count(table, column) > len(table.image.beside_photos)


def _pair_count(table: PhotoTable, column: Column) -> int:
    """How many different pairs there are of a photo and a cell of the column."""
    pairs = zip(table.image.cells, column.cells, strict=True)
    return len(set(compress(pairs, table.has_photo)))
