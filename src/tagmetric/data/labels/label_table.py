"""Label tables in three shapes: several words in a cell, one row per word, or a 0/1 column per word."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

from tagmetric._utils.cache import Cache
from tagmetric._utils.errors import InputError
from tagmetric.data.labels.cells import is_minus_one, is_missing, parse_bool
from tagmetric.data.labels.column import Column, format_names
from tagmetric.data.labels.exiftool_csv import LEVEL_SEPARATORS, tag_name
from tagmetric.data.labels.garbled_words import check_letters, check_lists
from tagmetric.data.labels.keywords import Keyword, leaves, normalise_keyword, normalise_word
from tagmetric.data.labels.label_columns import ColumnRoles, find_roles, says_absent, varies_within_a_photo
from tagmetric.data.labels.photo_table import ColumnChoice, PhotoTable, WordLists, read_photo_table
from tagmetric.data.labels.word_lists import exiftool_keywords, missing_value_markers, split_word_lists
from tagmetric.data.paths import PhotoFolder
from tagmetric.data.photos import format_count

EMPTY_ROWS = ("unlabelled", "negative")
SPLITS = ("train", "val", "test")
_SPLITS = {"training": "train", "testing": "test"} | dict.fromkeys(("valid", "validation", "dev"), "val")
HOW_UNKNOWN_IS_TREATED = "They are not scored, and unknown in training, or negative for a method that needs yes or no."


class TableOptions(NamedTuple):
    """The config's `table_defaults`. The first five answer questions, and None means: tell from the table."""

    image_column: ColumnChoice | None = None
    words_column: ColumnChoice | None = None
    word_separator: str | None = None
    encoding: str | None = None
    empty_rows: str | None = None
    exclude: Sequence[str] = ()
    features: Mapping[str, str] = {}  # files with a row for each image name of the table, in order of first mention
    max_words: int | None = None
    keeps_unused_words: bool = False  # those of 0/1 columns that no photo has. A format's classes always stay
    skip_broken: bool = True
    finds_duplicates: bool = True
    cache: Cache | None = None  # spares decoding the photos again


@dataclass
class ImageLabels:
    """All that the table says of one image, and the `lines` on which it does."""

    lines: list[int] = field(default_factory=list)
    file: str = ""  # within a folder of tables
    words: set[str] = field(default_factory=set)
    group: str = ""
    split: str | None = None  # train, val or test
    is_test: bool | None = None
    ignored: set[str] = field(default_factory=set)  # neither right nor wrong
    hierarchies: set[Keyword] = field(default_factory=set)  # whose leaves are among the words
    states_absence: bool = False  # as a 0 does, unlike an empty cell

    @property
    def place(self) -> str:
        """What follows the file's name in a message."""
        return f"{self.file and '/'}{self.file}, line {self.lines[0]}" if self.lines else ""


class LabelTable(NamedTuple):
    entries: dict[str, ImageLabels]  # by image name, with forward slashes
    notes: list[str]  # how the table was read, in sentences for the user
    classes: Sequence[str] = ()  # the words that a format declares, in its order, whether an image has them or not
    columns: Sequence[str] = ()  # the words that have a 0/1 column each, in the table's order
    empty_rows: str | None = None  # what a photo without a word is, if the source's kind tells
    copy_count: int = 0  # of photos that have no entry, because they are copies of one that has


def read_label_table(path: Path, photos: PhotoFolder | None, options: TableOptions) -> LabelTable:
    return parse_labels(read_photo_table(path, photos, options.image_column, options.encoding), options)


def parse_labels(table: PhotoTable, options: TableOptions) -> LabelTable:
    _refuse_our_own_outputs(table)
    roles = find_roles(table, options.words_column)
    check_letters(table, roles.lists, roles.binary, is_encoding_given=bool(options.encoding))
    notes = _describe(table, roles)
    keywords: dict[str, set[Keyword]] = {}
    if roles.binary:
        words = _headings_where(table, roles.binary, parse_bool)
    elif table.is_from_exiftool and all(tag_name(column.heading) in LEVEL_SEPARATORS for column in roles.lists):
        keywords = exiftool_keywords(table, roles.lists, options.word_separator)
        words = [leaves(keywords[name]) for name in table.image.cells]
    else:
        words = split_word_lists(table, roles.lists, options.word_separator)
        if marks := missing_value_markers(table, words):
            words = [[word for word in row_words if word not in marks] for row_words in words]
            notes.append(f"Treated as a missing value, not as a word: {', '.join(map(repr, sorted(marks)))}.")
    uncertain = _uncertain_words(table, roles, words)
    if count := sum(map(len, compress(uncertain, table.has_photo))):
        notes.append(f"Beside 0, -1 means uncertain: {format_count(count, 'label')}. {HOW_UNKNOWN_IS_TREATED}")
    if roles.presence:
        absent = [says_absent(roles.presence, cell) for cell in roles.presence.cells]
        words = [[] if is_absent else row_words for is_absent, row_words in zip(absent, words, strict=True)]
        rows = format_count(sum(absent) - sum(map(bool, uncertain)), "row")
        notes.append(f"By {roles.presence}, the word is absent in {rows}.")
    if not options.word_separator:
        check_lists(table, words)
    columns = [normalise_word(column.heading) for column in roles.binary]
    entries = _entries(table, roles, unify_case(words), uncertain, keywords)
    empty_rows = "unlabelled" if table.is_from_exiftool and roles.lists else None
    return LabelTable(entries, notes, columns=columns, empty_rows=empty_rows)


def _refuse_our_own_outputs(table: PhotoTable) -> None:
    """They read well as labels, and then teach what nobody meant."""
    headings = {column.heading for column in table.columns}
    if headings >= {"word", "present", "pixels"}:
        raise InputError(
            f"{table.path}: as labels, it would say no to every word that is not marked. Give it as --corrections"
        )
    if headings >= {"rank", "word", "confidence"}:
        raise InputError(
            f"{table.path}: this is annotate's output, and as labels each guess in it would be learned. "
            "Mark the words in an .html output, and give its table as --corrections. "
            "If you have checked every row, delete the column rank"
        )


def table_of_keywords(keywords: Mapping[str, Sequence[Keyword]]) -> LabelTable:
    """The labels that the photos' own keywords give."""
    cleaned = {name: set(map(normalise_keyword, own)) for name, own in keywords.items()}
    spelled = unify_case([leaves(own) for own in cleaned.values()])
    entries = {
        name: ImageLabels(words=set(words), hierarchies={keyword for keyword in own if keyword[1:]})
        for (name, own), words in zip(cleaned.items(), spelled, strict=True)
    }
    return LabelTable(entries, ["The keywords of the photos and their sidecars."], empty_rows="unlabelled")


def _headings_where(table: PhotoTable, columns: list[Column], is_wanted: Callable[[str], object]) -> WordLists:
    words: WordLists = [[] for _ in table.lines]
    for column in columns:
        word, wanted = normalise_word(column.heading), set(filter(is_wanted, column.values))
        for row_words in compress(words, map(wanted.__contains__, column.cells)) if wanted else ():
            row_words.append(word)
    return words


def _uncertain_words(table: PhotoTable, roles: ColumnRoles, words: WordLists) -> WordLists:
    """-1 says no in a table of 1 and -1, as in CelebA. Beside another no, it says uncertain, as in CheXpert."""
    columns = [roles.presence] if roles.presence else roles.binary
    if not any(_says_no(cell) and not is_minus_one(cell) for column in columns for cell in column.values):
        return [[] for _ in words]
    if roles.presence:
        return [own if is_minus_one(cell) else [] for cell, own in zip(roles.presence.cells, words, strict=True)]
    return _headings_where(table, columns, is_minus_one)


def unify_case(words: WordLists) -> WordLists:
    """Spellings that differ only in case become the most frequent of them."""
    counts = Counter(chain.from_iterable(words))
    usual = {word.casefold(): word for word in sorted(counts, key=lambda word: (counts[word], word))}
    return [[usual[word.casefold()] for word in row_words] for row_words in words]


def _entries(
    table: PhotoTable, roles: ColumnRoles, words: WordLists, uncertain: WordLists, keywords: Mapping[str, set[Keyword]]
) -> dict[str, ImageLabels]:
    names = [cell.replace("\\", "/").removeprefix("./") for cell in table.image.cells]
    entries: dict[str, ImageLabels] = defaultdict(ImageLabels)
    with_noes = [column for column in roles.binary if any(map(_says_no, column.values))]
    splits = [_split(roles.split, row) for row in range(len(names))]
    tested = _tested_split(set(splits))
    for row, (name, split) in enumerate(zip(names, splits, strict=True)):
        if not name:
            raise table.error(row, "there is no image name")
        entry = entries[name]
        entry.lines.append(table.lines[row])
        entry.file = table.file(row)
        entry.words.update(words[row])
        entry.ignored.update(uncertain[row])
        entry.hierarchies.update(keyword for keyword in keywords.get(table.image.cells[row], ()) if keyword[1:])
        entry.states_absence |= bool(roles.presence) or any(_says_no(column.cells[row]) for column in with_noes)
        if split not in ("", *SPLITS):
            raise table.error(row, f"the split is {_value(roles.split, row)!r}, but must be train, val or test")
        # Of a photo's rows, one is enough to give these.
        group = _value(roles.group, row) or entry.group
        is_test = split == tested if split else entry.is_test
        if entry.group not in ("", group) or entry.is_test not in (None, is_test):
            raise table.error(row, f"{name} has another group or split on line {entry.lines[0]}")
        entry.group, entry.split, entry.is_test = group, split or entry.split, is_test
    for row, name in enumerate(names):
        if roles.split and table.has_photo[row] and entries[name].is_test is None:
            raise table.error(row, "the split is empty, but must be train, val or test")
    return dict(entries)


def _split(column: Column | None, row: int) -> str:
    name = _value(column, row).lower()
    return _SPLITS.get(name, name)


def _tested_split(splits: Container[str]) -> str:
    return "val" if "train" in splits and "val" in splits and "test" not in splits else "test"


def _says_no(cell: str) -> bool:
    return parse_bool(cell) is False and not is_missing(cell)


def _value(column: Column | None, row: int) -> str:
    return "" if column is None or is_missing(column.cells[row]) else column.cells[row]


def _describe(table: PhotoTable, roles: ColumnRoles) -> list[str]:
    columns_by_role = {
        "photos in": [table.image],
        "words in": roles.lists,
        "a 0/1 column for each of": roles.binary,
        "groups in": [roles.group] if roles.group else [],
        "the split in": [roles.split] if roles.split else [],
    }
    used = [f"{role} {format_names(columns)}" for role, columns in columns_by_role.items() if columns]
    sentences = [f"Columns: {'; '.join(used)}."]
    if roles.unused:
        sentences.append(f"Not used: {format_names(roles.unused)}.")
    if roles.lists and not roles.presence and not table.is_from_exiftool:
        varying = [column for column in roles.unused if varies_within_a_photo(table, column)]
        sentences += [f"If {column} says whether a photo has the word, name it `present`." for column in varying]
    if table.encoding == "cp1252":
        sentences.append("Read as Windows-1252. If words look wrong, give --encoding, or the config key encoding.")
    splits = Counter(_split(roles.split, row) for row in range(len(table.lines)))
    if _tested_split(splits) == "val":
        sentences.append("There is no split test, so the test images are those of val.")
    elif splits["val"]:
        rows = format_count(splits["val"], "row")
        sentences.append(f"Split val counts as train ({rows}): methods make their own validation folds.")
    return sentences
