"""The `tagmetric` command."""

import argparse
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import chain, groupby
from pathlib import Path

from tagmetric import api
from tagmetric.errors import InputError, one_line
from tagmetric.study.report.listing import aligned, as_table, write_output, write_rows
from tagmetric.study.report.table import HEADINGS, with_interval
from tagmetric.study.workflow.launch import snakemake_command
from tagmetric.work import keep_freed_memory

_SHOWN = ["precision", "recall", "f1", "n_plus", "map_all"]
_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]  # Windows lacks one


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if list(arguments[:1]) == ["run"]:  # everything after it is Snakemake's, --help too
        os.execv(sys.executable, snakemake_command(arguments[1:]))
    options = _parser().parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tagmetric.tagger").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    keep_freed_memory()
    try:
        for module in getattr(options, "import", []):
            import_module(module)
        with _unwinding_on_signals():
            options.action(options)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError, ModuleNotFoundError) as error:
        print(f"error: {one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default these signals end Python at once, which would leave temporary folders and partial files."""
    can_handle = threading.current_thread() is threading.main_thread()
    fatal = [number for number in _ENDING_SIGNALS if can_handle and signal.getsignal(number) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _train(options: argparse.Namespace) -> None:
    names = "method", "image_column", "words_column", "word_separator", "encoding", "configfile"
    settings = {name: getattr(options, name) for name in names}
    quality = api.train(options.photos, options.labels, options.model, **settings)
    print(f"Wrote {options.model}: {quality['method']}, {len(quality['words'])} words.")
    print(f"On {quality['photos']} held-out photos, with five words each and 95% intervals:")
    print(as_table([["", HEADINGS[name], with_interval(quality, name)] for name in _SHOWN]))
    if len(quality["words"]) <= 5:
        print("With so few words every photo gets them all. Judge by MAP, and annotate with --min-confidence.")


def _annotate(options: argparse.Namespace) -> None:
    tags = api.annotate(options.model, options.paths, top=options.top, min_confidence=options.min_confidence)
    if options.output:
        write_rows(options.output, api.Tag._fields, tags)
        return
    photos = groupby(tags, lambda tag: tag.image)
    rows = ([image, ", ".join(f"{tag.word} {tag.confidence:.2f}" for tag in words)] for image, words in photos)
    for line in aligned(chain([["image", "words and confidences"]], rows), [40, 0]):
        print(line, flush=True)


def _search(options: argparse.Namespace) -> None:
    if options.output and options.output.suffix.lower() not in (".html", ".csv", ".json"):
        raise InputError(f"{options.output}: the name must end in .html, .csv or .json")
    hits = api.search(options.model, options.paths, options.words, top=options.top)
    if not options.output:
        print(as_table([api.Hit._fields, *hits]))
    elif options.output.suffix.lower() != ".html":
        write_rows(options.output, api.Hit._fields, hits)
    else:
        from tagmetric.study.report.html import render, thumbnail

        shown = [(hit, Path(hit.image).absolute().as_uri(), thumbnail(hit.image, 256)) for hit in hits]
        page = render("hits.html", title=", ".join(options.words), words=options.words, hits=shown)
        start, mark, rest = page.partition("<title>tagmetric: ")
        write_output(options.output, start + mark, [rest])


def _evaluate(options: argparse.Namespace) -> None:
    rows = api.evaluate(options.scores, options.dataset, protocol=options.protocol, configfile=options.configfile)
    names = ["protocol", "source", "method"]
    tests = ["your_gain", "p_value"] if any("p_value" in row for row in rows) else []
    cells = [
        [*map(row.get, names), *(with_interval(row, name) if name == "f1" else row[name] for name in _SHOWN)]
        + [row.get(name) for name in tests]
        for row in rows
    ]
    print(as_table([[*names, *(HEADINGS[name] for name in _SHOWN), *tests], *cells]))


class _PrintVersion(argparse.Action):
    """Looks the version up only when asked, which keeps the other commands quick to start."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"tagmetric {version('tagmetric')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tagmetric", description="Automatic image annotation and keyword retrieval.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: object, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(action=action)
        return added

    train = command("train", _train, "learn a model from labelled photos, and print its held-out quality")
    train.add_argument("photos", metavar="PHOTOS", help="a folder")
    train.add_argument("--labels", required=True, help="a table of photos and their words")
    train.add_argument("--model", required=True, help="the file to write")
    train.add_argument("--method", help="such as wk_ridge or csml_v (default: the best that is installed)")
    answers = train.add_argument_group("the label table", "Each is told from the table where possible, or asked for.")
    answers.add_argument("--image-column", metavar="COLUMN", help="a heading, or a number from 1")
    answers.add_argument("--words-column", metavar="COLUMN", help="likewise; a 0/1 column stands for all of them")
    answers.add_argument(
        "--word-separator", metavar="TEXT", help="between the words of a cell, such as ';', space or tab"
    )
    answers.add_argument("--encoding", help="such as cp1251 or gbk")

    annotate = command("annotate", _annotate, "give each photo its words")
    search = command("search", _search, "find the photos that have some words")
    for reader in (annotate, search):
        reader.add_argument("model", metavar="MODEL")
        reader.add_argument("paths", metavar="PATH", nargs="+", help="photos or folders")
        reader.add_argument("--import", metavar="MODULE", action="append", default=[], help="of your own method")
    annotate.add_argument("--top", type=int, default=5, help="words for each photo (default: 5)")
    annotate.add_argument("--min-confidence", type=float, default=0.0, metavar="P", help="from 0 to 1")
    annotate.add_argument("--output", type=Path, help="a .csv or .json file")
    search.add_argument("--words", nargs="+", required=True, metavar="WORD")
    search.add_argument("--top", type=int, default=20, help="photos to show (default: 20)")
    search.add_argument("--output", type=Path, help="an .html, .csv or .json file")

    evaluate = command("evaluate", _evaluate, "score your method's output beside ours")
    evaluate.add_argument("scores", metavar="SCORES", help="an .npz, .npy or .json file, or a table")
    evaluate.add_argument("--dataset", default="corel5k")
    evaluate.add_argument("--protocol", choices=["single", "batch"], help="batch if the scores used the test set")
    for configured in (train, evaluate):
        configured.add_argument("--configfile", help="an overlay of the config")

    command("run", None, "run the workflow in this folder; all further arguments are Snakemake's")
    return parser
