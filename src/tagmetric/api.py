"""The four operations, for Python and for the command line. Each imports only what it needs, to start quickly."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagmetric.data.photos import photos_in, report_skipped
from tagmetric.errors import InputError
from tagmetric.files import PathLike, atomic_among_runs, check_writable
from tagmetric.tagger.cache import outcomes
from tagmetric.tagger.loading import load_model
from tagmetric.tagger.model_file import read_about

Paths = PathLike | Iterable[PathLike]


class Tag(NamedTuple):
    image: str
    rank: int
    word: str
    confidence: float


class Hit(NamedTuple):
    image: str
    rank: int
    confidence: float


def train(
    photos: PathLike,
    labels: PathLike,
    model: PathLike,
    *,
    method: str | None = None,
    image_column: str | int | None = None,
    words_column: str | int | None = None,
    word_separator: str | None = None,
    encoding: str | None = None,
    configfile: PathLike | None = None,
) -> dict[str, Any]:
    """Write a model file. Returns its `method`, its `words`, the number of held-out `photos`, and their metrics.

    A column is a heading, or a number from 1. What is not given is told from the table, or asked in an `InputError`.
    """
    from tagmetric.data.readers.table import read_unsplit
    from tagmetric.study.workflow import recipes
    from tagmetric.study.workflow.config import with_overlay

    config = with_overlay(configfile)
    name, table = method or recipes.best_method(config), config["table_defaults"]
    training = recipes.training(config, name)
    training.check()
    if Path(model).exists():
        try:
            read_about(model)
        except InputError as error:
            raise InputError(f"{model}: it exists and is no tagmetric model, so it is not replaced") from error
    check_writable(model)
    collection = read_unsplit(
        Path(photos),
        str(labels),
        word_separator=word_separator or table["word_separator"],
        features={},
        max_words=table["max_words"],
        skip_broken=table["skip_broken"],
        image_column=table["image_column"] if image_column is None else image_column,
        words_column=table["words_column"] if words_column is None else words_column,
        encoding=encoding or table["encoding"],
    )
    trained = training.model(collection, origin=str(labels))
    with atomic_among_runs(model) as partial:
        trained.save(partial)
    return {"method": name, "words": trained.words} | trained.quality


def annotate(model: PathLike, paths: Paths, *, top: int = 5, min_confidence: float = 0.0) -> Iterator[Tag]:
    """Each photo's `top` words among those of at least `min_confidence`, surest first, as the photos are read."""
    _check_top(top)
    if not 0 <= min_confidence <= 1:
        raise InputError(f"the least confidence must lie between 0 and 1, not {min_confidence}")
    read_about(model)
    photos, loaded = _photos(paths), load_model(model)

    def tags() -> Iterator[Tag]:
        problems = []
        for path, problem, confidences, ranking in loaded.judge(photos):
            problems += [problem] if problem else []
            chosen = ranking[confidences[ranking] >= min_confidence][:top]
            for rank, word in enumerate(sorted(chosen, key=lambda word: -confidences[word]), 1):
                yield Tag(str(path), rank, loaded.words[word], float(confidences[word]))
        _report(problems, photos)

    return tags()


def search(model: PathLike, paths: Paths, words: str | Sequence[str], *, top: int = 20) -> list[Hit]:
    """The photos most likely to have all the words. A hit's confidence is the product of the words'."""
    _check_top(top)
    about = read_about(model)
    columns = _columns(model, about.words, [words] if isinstance(words, str) else words)
    photos, found, problems = _photos(paths), [], []
    for path, outcome in outcomes(model, about.digest, photos):
        if isinstance(outcome, str):
            problems.append(outcome)
        else:
            found.append((-float(np.prod(outcome[columns], dtype=float)), str(path)))
    _report(problems, photos)
    return [Hit(image, rank, -negated) for rank, (negated, image) in enumerate(sorted(found)[:top], 1)]


def evaluate(
    scores: PathLike, dataset: str = "corel5k", *, protocol: str | None = None, configfile: PathLike | None = None
) -> list[dict[str, Any]]:
    """Rows of metrics for the given scores and for our methods. `source` tells them apart.

    The labels, and our rows if there has been a run, come from `results/` in the working folder.
    """
    from tagmetric.study.evaluation.comparison import compare
    from tagmetric.study.evaluation.ground_truth import ground_truth

    protocol = protocol or ("batch" if Path(scores).stem.endswith(".batch") else "single")
    if protocol not in ("single", "batch"):
        raise InputError(f"the protocol must be single or batch, not {protocol!r}")
    if not Path(scores).is_file():
        raise InputError(f"{scores}: {'a folder or pipe, not a file' if Path(scores).exists() else 'no such file'}")
    return compare(Path(scores), protocol, ground_truth(dataset, configfile))


def _check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}")


def _photos(paths: Paths) -> list[Path]:
    given = (
        [Path(path) for path in paths] if isinstance(paths, Iterable) and not isinstance(paths, str) else [Path(paths)]
    )
    if not (photos := photos_in(given)):
        raise InputError(f"{', '.join(map(str, given))}: no photos found")
    return photos


def _report(problems: list[str], photos: list[Path]) -> None:
    if len(problems) == len(photos):
        raise InputError(problems[0] + (f", and none of the {len(photos)} photos can be used" if photos[1:] else ""))
    report_skipped(problems)


def _columns(model: PathLike, vocabulary: list[str], words: Sequence[str]) -> list[int]:
    number = {word.casefold(): column for column, word in enumerate(vocabulary)}
    keys = {word: unicodedata.normalize("NFC", " ".join(word.split())).casefold() for word in words}
    if not keys:
        raise InputError("give at least one word to search for")
    for word, key in keys.items():
        if key not in number:
            close = difflib.get_close_matches(key, number, 3)
            hint = f"did you mean {' or '.join(close)}?" if close else f"it knows {', '.join(vocabulary[:30])}"
            raise InputError(f"{model}: the model has no word {word!r}; {hint}")
    return sorted({number[key] for key in keys.values()})
