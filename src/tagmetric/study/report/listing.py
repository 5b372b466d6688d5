"""Rows that arrive one by one, written as a table on the terminal, or to a CSV or JSON file."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tagmetric.errors import InputError
from tagmetric.files import atomic_among_runs
from tagmetric.study.report.table import cell_text, csv_text


def aligned(rows: Iterable[Sequence[Any]], widths: Sequence[int]) -> Iterator[str]:
    for row in rows:
        cells = ("".join(c if c.isprintable() else "?" for c in cell_text(value)) for value in row)
        yield "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip()


def as_table(rows: Sequence[Sequence[Any]]) -> str:
    widths = [max(len(cell_text(value)) for value in column) for column in zip(*rows, strict=True)]
    return "\n".join(aligned(rows, widths))


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    rounded = ([round(value, 6) if isinstance(value, float) else value for value in row] for row in rows)
    if path.suffix.lower() == ".csv":
        texts = (csv_text([[f"{v:f}" if isinstance(v, float) else str(v) for v in row]]) for row in rounded)
        write_output(path, csv_text([columns]), texts)
    elif path.suffix.lower() == ".json":
        write_output(path, "[\n", _objects(columns, rounded), also=f'{{"{columns[0]}"')
    else:
        raise InputError(f"{path}: the name must end in .csv or .json")


def write_output(path: Path, start: str, rest: Iterable[str], also: str = "") -> None:
    """An existing file is replaced only if it begins as ours do, with `start` and `also`."""
    if path.exists():
        if not path.is_file():
            raise InputError(f"{path}: it is a folder, pipe or device, so it is not replaced")
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            if stream.read(len(start + also)) not in ("", start + also, start + "\n]\n"):
                raise InputError(f"{path}: it exists and is no earlier output, so it is not replaced")
    with (
        atomic_among_runs(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        stream.write(start)
        stream.writelines(rest)


def _objects(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    for number, row in enumerate(rows):
        yield (",\n" if number else "") + json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False)
    yield "\n]\n"
