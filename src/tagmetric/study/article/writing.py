"""Filling a template with the committed results, and setting the article."""

import json
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, StrictUndefined

from tagmetric._utils.files import PathLike, atomic
from tagmetric.config.folder import FOLDER
from tagmetric.config.loading import defaults
from tagmetric.output.table import Table
from tagmetric.study.article.committed import Committed

TEMPLATE = Path(__file__).with_name("article.typ.jinja")


def fill(template: Path, results: Committed, **values: Any) -> str:
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["typst"] = _typst_value
    text = environment.from_string(template.read_text(encoding="utf-8"))
    return text.render(results=results, judge=results.verdicts.judge, config=defaults(), **values)


def write_article(path: PathLike, results: Committed) -> None:
    import typst

    citation = yaml.safe_load((FOLDER / "CITATION.cff").read_bytes())
    authors = [
        author.get("name") or f"{author['given-names']} {author['family-names']}" for author in citation["authors"]
    ]
    source = fill(TEMPLATE, results, authors=authors, version=citation["version"])
    root: Any = str(results.root)  # where the figure is. Typst's stubs want bytes here, if the source is bytes
    with atomic(path) as partial:
        partial.write_bytes(typst.compile(source.encode(), root=root, ignore_system_fonts=True))


def _typst_value(value: Any) -> str:
    """Strings and arrays in Typst's code, where text stays text. A table is its headings and its rows."""
    if isinstance(value, Table):
        return _typst_value([value.headings, *value.cells])
    if isinstance(value, list):
        return "(" + "".join(f"{_typst_value(item)}, " for item in value) + ")"
    return json.dumps(str(value), ensure_ascii=False)
