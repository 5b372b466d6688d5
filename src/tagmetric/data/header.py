"""Finding a label table's header: the row above the cells that name photos."""

import re

from tagmetric.data.cells import IMAGE_HEADINGS, flag, heading_key, is_index_heading
from tagmetric.data.images import has_photo_suffix
from tagmetric.data.text_table import Row

_ANY_SUFFIX = re.compile(r"\.(?!name|path|file|id)\w{2,4}$", re.IGNORECASE)  # R writes headings such as file.name


def find_header(above: list[Row], first_photo: Row, image_place: int) -> Row:
    """The rows `above` the first photo may also be titles, or be about photos that have been deleted.

    Without a header, the result has no cells, and the line of the last title.
    """

    def fit(row: Row) -> tuple[int, ...]:
        heading = row.cell(image_place)
        is_wide_enough = len(row.cells) >= first_photo.width
        is_usual = heading_key(heading) in IMAGE_HEADINGS
        is_named = bool(heading)  # unlike in a row of units below the header
        return not row.is_comment, is_wide_enough, is_usual, is_named, row.line

    title_lines = [row.line for row in above if row.width == 1]
    possible = [row for row in above if row.width > 1 and not _is_about_a_photo(row, first_photo, image_place)]
    no_header = Row(max(title_lines, default=0), [])
    return max(possible, key=fit, default=no_header)


def _is_about_a_photo(row: Row, first_photo: Row, image_place: int) -> bool:
    """Told by a file's name, by an id where the photos go by ids, or by the cells of a 0/1 table."""
    name = row.cell(image_place)
    if heading_key(name) in IMAGE_HEADINGS or is_index_heading(name):
        return False
    is_id = re.search(r"\d", name) and not has_photo_suffix(first_photo.cell(image_place))
    has_only_flags = all(flag(cell) is not None for cell in row.cells if cell != name)
    return bool(_ANY_SUFFIX.search(name) or is_id or has_only_flags)
