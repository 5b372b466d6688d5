"""Finding the column of a label table whose cells name the photos."""

from collections.abc import Callable
from typing import NamedTuple

from tagmetric.data.cells import IMAGE_HEADINGS, heading_key, is_index_heading
from tagmetric.data.column import column_name, listed
from tagmetric.data.header import find_header
from tagmetric.data.images import has_photo_suffix
from tagmetric.data.text_table import Row, TextTable, transposed
from tagmetric.errors import question

Matcher = Callable[[str], list[str]]  # from a cell to the photos that it may mean

_SURE_HEADINGS = [heading for heading in IMAGE_HEADINGS if heading not in ("name", "id")]


class Candidate(NamedTuple):
    """A column in which some cells name photos."""

    place: int  # from 0
    header: Row
    names: set[str]

    @property
    def heading(self) -> str:
        return self.header.cell(self.place)


def find_candidates(table: TextTable, matches: Matcher) -> list[Candidate]:
    rows = [row for row in table.rows if not row.is_comment]
    candidates = []
    for place, cells in enumerate(transposed(rows)):
        if names := set(filter(matches, set(cells))):
            first_photo = next(row for row in rows if row.cell(place) in names)
            above = table.rows[: table.rows.index(first_photo)]
            candidates.append(Candidate(place, find_header(above, first_photo, place), names))
    return candidates


def choose_candidate(table: TextTable, candidates: list[Candidate], matches: Matcher) -> Candidate:
    """Row and class numbers name photos by chance. The rules weed such columns out, until those left agree."""

    def photo_in(row: Row, candidate: Candidate) -> str | None:
        files = matches(row.cell(candidate.place))
        return files[0] if len(files) == 1 else None

    def agree_on(row: Row) -> bool:
        return len({photo_in(row, candidate) for candidate in candidates} - {None}) <= 1

    def identified_count(candidate: Candidate) -> int:
        return sum(1 for row in table.rows if photo_in(row, candidate))

    for rule in (_with_file_names, _with_the_surest_heading, _with_many_names, _without_row_numbers):
        candidates = rule(candidates) or candidates
        if all(map(agree_on, table.rows)):
            return max(candidates, key=identified_count)
    names = [column_name(candidate.place + 1, candidate.heading) for candidate in candidates]
    text = f"which column names the photo that a row is about, of {listed(names)}?"
    raise question(f"{table.path}: {text}", "image_column")


def _with_file_names(candidates: list[Candidate]) -> list[Candidate]:
    """The heading `image`, which the manual asks for, counts as much as extensions do."""

    def has_file_names(candidate: Candidate) -> bool:
        return sum(map(has_photo_suffix, candidate.names)) > len(candidate.names) / 2

    return [column for column in candidates if has_file_names(column) or heading_key(column.heading) == "image"]


def _with_the_surest_heading(candidates: list[Candidate]) -> list[Candidate]:
    for heading in _SURE_HEADINGS:
        if headed := [column for column in candidates if heading_key(column.heading) == heading]:
            return headed
    return []


def _with_many_names(candidates: list[Candidate]) -> list[Candidate]:
    most = max(len(column.names) for column in candidates)
    return [column for column in candidates if len(column.names) > most / 10]


def _without_row_numbers(candidates: list[Candidate]) -> list[Candidate]:
    """An index may hold the photos' ids, so it yields only to a column that names as many photos."""
    most = max(len(column.names) for column in candidates)
    headed = [column for column in candidates if not is_index_heading(column.heading)]
    return headed if any(len(column.names) == most for column in headed) else []
