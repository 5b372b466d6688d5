"""Finding a table's image column and header, by the cells that name photos."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import compress, zip_longest
from pathlib import Path

from tagmetric.data.cells import IMAGE_HEADINGS, flag, heading_key
from tagmetric.data.column import Column, column_name, listed
from tagmetric.data.images import has_photo_suffix
from tagmetric.data.photos import PhotoFolder
from tagmetric.data.text_table import MAX_TITLE_LINES, Row, read_table
from tagmetric.errors import InputError, question

ColumnChoice = str | int  # a heading, or a number from 1
Matcher = Callable[[str], list[str]]  # from a cell to the photos that it may mean

_ANY_SUFFIX = re.compile(r"\.(?!name|path|file|id)\w{2,4}$", re.IGNORECASE)  # R writes headings such as file.name
_INDEX_HEADING = re.compile(r"(unnamed\d+|index)?")
_VAGUE_HEADINGS = ("name", "id")


@dataclass(frozen=True)
class PhotoTable:
    """What lies below the header. Without a header, the headings are empty."""

    path: Path
    encoding: str
    lines: list[int]  # of each row in the file
    has_photo: list[bool]  # for each row
    columns: list[Column]
    image: Column

    @property
    def is_from_exiftool(self) -> bool:
        return any(column.heading == "SourceFile" for column in self.columns)

    def error(self, row: int, cause: object) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}")

    def first_row(self, column: Column, is_wanted: Callable[[str], object]) -> int:
        return next(row for row, cell in enumerate(column.cells) if self.has_photo[row] and is_wanted(cell))


def read_photo_table(path: Path, photos: PhotoFolder, choice: ColumnChoice | None, encoding: str | None) -> PhotoTable:
    @cache
    def matches(cell: str) -> list[str]:
        files = photos.matches(cell)
        return [] if files and heading_key(cell) in IMAGE_HEADINGS else files  # a heading, even if there is image.jpg

    text = read_table(path, matches, encoding)
    rows = [row for row in text.rows if not row.is_comment]
    if choice is None:
        places = _places_naming_photos(rows, matches)
    else:
        places = [find_place(path, [row.cells for row in text.rows[:MAX_TITLE_LINES]], choice, "image_column")]
    first = next((row for row in rows if any(matches(row.cell(place)) for place in places)), None)
    if first is None:
        cells = "no cell" if choice is None else f"no cell of the column {choice!r}"
        example = f"such as {min(photos.names)}" if photos.names else "which has none"
        raise InputError(f"{path}: {cells} names a photo in {photos.path}, {example}")

    header = _header([row for row in text.rows if row.line < first.line], first, places)
    body = text.below(header)
    image = _image_place(path, header, body, places, matches)
    has_photo = [bool(matches(row.cell(image))) for row in body]
    columns = [
        Column(number, cells[0], cells[1:], Counter(compress(cells[1:], has_photo)))
        for number, cells in enumerate(_transposed([header, *body]), 1)
    ]
    lines = [row.line for row in body]
    return PhotoTable(path, text.encoding, lines, has_photo, columns, columns[image])


def find_place(path: Path, possible_headers: list[list[str]], choice: ColumnChoice, config_key: str) -> int:
    """Of the column that the user means, from 0."""
    wanted = str(choice).strip()
    headers = sorted(possible_headers, key=len, reverse=True)
    if wanted.isdecimal() and 0 < int(wanted) <= len(headers[0]):
        return int(wanted) - 1
    for spelling in (str, heading_key):  # exactly, and then loosely
        for header in headers:
            headings = list(map(spelling, header))
            if spelling(wanted) and spelling(wanted) in headings:
                return headings.index(spelling(wanted))
    names = [column_name(number, heading) for number, heading in enumerate(headers[0], 1)]
    raise question(f"{path}: there is no column {wanted!r}. Which is meant, of {listed(names)}?", config_key)


def _places_naming_photos(rows: list[Row], matches: Matcher) -> list[int]:
    """Names with an extension outweigh those without, which may be row or class numbers that match by chance."""
    names = [list(filter(matches, set(cells))) for cells in _transposed(rows)]
    if places := [place for place, found in enumerate(names) if sum(map(has_photo_suffix, found)) > len(found) / 2]:
        return places
    most = max(map(len, names))
    return [place for place, found in enumerate(names) if found and len(found) >= most / 2]


def _header(above: list[Row], first: Row, places: list[int]) -> Row:
    """The last row above the `first` photo that is no title, and no row of a photo that has been deleted."""

    def has_usual_heading(row: Row) -> bool:
        return any(heading_key(row.cell(place)) in IMAGE_HEADINGS for place in places)

    def is_title(row: Row) -> bool:
        return row.width == 1

    def fit(row: Row) -> tuple[int, ...]:
        is_wide_enough = len(row.cells) >= first.width
        heads_the_photos = any(map(row.cell, places))  # unlike a row of units below the header
        return not row.is_comment, is_wide_enough, has_usual_heading(row), heads_the_photos, row.line

    possible = [row for row in above if has_usual_heading(row) or not _resembles(row, first, places[0])]
    if headers := [row for row in possible if not is_title(row)]:
        return max(headers, key=fit)
    return Row(max((row.line for row in above if is_title(row)), default=0), [])


def _resembles(row: Row, photo_row: Row, image: int) -> bool:
    """By a file's name, by an id where the photos go by ids, or by the cells of a 0/1 table."""
    name = row.cell(image)
    is_id = re.search(r"\d", name) and not has_photo_suffix(photo_row.cell(image))
    has_only_flags = name and all(flag(cell) is not None for cell in row.cells if cell != name)
    return bool(_ANY_SUFFIX.search(name) or is_id or has_only_flags)


def _image_place(path: Path, header: Row, body: list[Row], places: list[int], matches: Matcher) -> int:
    """Of several columns that name photos, any will do if they agree. Otherwise a heading decides, or the user."""

    if len(places) == 1:
        return places[0]
    keys = {place: heading_key(header.cell(place)) for place in places}

    def sureness(place: int) -> int:
        return -[*IMAGE_HEADINGS, keys[place]].index(keys[place])

    def unambiguous_count(place: int) -> int:
        return sum(len(matches(row.cell(place))) == 1 for row in body)

    def agree(row: Row) -> bool:
        meanings = [matches(row.cell(place)) for place in places]
        return len({files[0] for files in meanings if len(files) == 1}) <= 1

    if all(map(agree, body)):
        return max(places, key=lambda place: (unambiguous_count(place), sureness(place)))
    headed = [place for place in places if not _INDEX_HEADING.fullmatch(keys[place])]
    surest = max(headed or places, key=sureness)
    if len(headed) == 1 or (keys[surest] in IMAGE_HEADINGS and keys[surest] not in _VAGUE_HEADINGS):
        return surest
    names = [column_name(place + 1, header.cell(place)) for place in places]
    raise question(f"{path}: which column names the photo that a row is about, of {listed(names)}?", "image_column")


def _transposed(rows: list[Row]) -> Iterable[tuple[str, ...]]:
    return zip_longest(*(row.cells for row in rows), fillvalue="")
