"""Adding words so that every photo manager shows them beside a photo's old keywords."""

import os
import shutil
import tempfile
import time
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tagmetric._utils.errors import InputError
from tagmetric._utils.files import atomic, sha256
from tagmetric.data.images import is_photo, is_unsupported
from tagmetric.data.labels.keywords import Keyword
from tagmetric.tagger.keywords import fields
from tagmetric.tagger.keywords.exiftool import CHARSET, Metadata, batches, check_installed, edit, read_metadata
from tagmetric.tagger.keywords.fields import IPTC, item, key, keywords_in, leaves
from tagmetric.tagger.keywords.journal import Edit, Journals, Write, one_at_a_time
from tagmetric.tagger.keywords.reading import Photo, read_photos
from tagmetric.tagger.keywords.sidecars import Sidecars
from tagmetric.tagger.keywords.undoing import TIME_STEP, Changes, obstacle, revert_writes

_WITH_IPTC = ("JPEG", "MPO", "TIFF")
_WITHOUT_XMP = ("BMP", "PBM", "PGM", "PPM")
_EMPTY_SIDECAR = (
    b"<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
    b"</rdf:RDF></x:xmpmeta>"
)


@dataclass
class _Plan:
    photo: Photo  # with any sidecar that is yet to be created
    entry: Write
    new_sidecar: str | None
    template: Path | None


@one_at_a_time()
def add_keywords(
    words: Mapping[Path, Sequence[str]], target: Literal["sidecars", "photos"], dry_run: bool = False
) -> Changes:
    """A photo gets its words in all of its files or in none. Existing sidecars are updated for either target."""
    if target not in ("sidecars", "photos"):
        raise InputError(f"keywords are written to sidecars or photos, not to {target!r}")
    check_installed()
    changes, sidecars, journals = Changes({}, {}), Sidecars(), Journals()
    paths = [path for path in words if words[path]]
    folders = [journals.of_folder(folder) for folder in {path.parent for path in paths}]
    # Later than every write on record, even if the clock was set back.
    now = max([time.time_ns(), *(entry.time + 1 for own in folders for entries in own.values() for entry in entries)])
    for batch in batches(paths, "writing keywords"):
        plans = {}
        for photo in read_photos(batch, sidecars):
            if problem := photo.problem():
                changes.failures[photo.path] = problem
            elif plan := _plan(photo, words[photo.path], target, now, journals.entries(photo.path), sidecars):
                if problem := _obstacle(plan):
                    changes.failures[photo.path] = problem
                else:
                    plans[photo.path] = plan
        if not dry_run:
            changes.failures.update(_apply(list(plans.values()), journals))
        changes.keywords.update(
            {path: plan.entry.words for path, plan in plans.items() if path not in changes.failures}
        )
    return changes


def _plan(
    photo: Photo, words: Sequence[str], target: str, now: int, history: list[Write], sidecars: Sidecars
) -> _Plan | None:
    unfinished = {key(word) for entry in history[-1:] if not entry.is_applied for word in entry.words}
    keywords = [keyword for keyword in fields.all_keywords(photo.fields) if key(keyword[-1]) not in unfinished]
    known, new = {key(level) for keyword in keywords for level in keyword} | {""}, []
    # A word that we wrote to a file, and that it no longer has, was deleted on purpose.
    standing = [entry for entry in history if entry.is_applied and entry.edits.keys() & photo.files.keys()]
    known.update(key(word) for entry in standing for word in entry.words)
    for word in words:
        if key(word) not in known:
            known.add(key(word))
            new.append(unicodedata.normalize("NFC", fields.clean(word)))
    if not new:
        return None
    left_out = unfinished.union(*map(photo.missing_words, history))
    old = [keyword for keyword in fields.agreed_keywords(photo.fields) if key(keyword[-1]) not in left_out]

    *existing, own = photo.files
    names = [name for name in existing if not sidecars.is_shared(photo.files[name])]
    usual, new_sidecar, template = f"{own}.xmp", None, None
    if (target == "sidecars" or names != existing) and usual.casefold() not in map(str.casefold, names):
        # Immich reads one sidecar, so a new one has to hold all that `photo.xmp` does.
        new_sidecar, template = usual, photo.files[existing[0]] if existing else None
        start = photo.metadata[existing[0]] if existing else Metadata({})
        photo = Photo(photo.path, {usual: photo.path.with_name(usual)} | photo.files, {usual: start} | photo.metadata)
        names.append(usual)
    edits = {name: _edit(photo.metadata[name], old, new, name == own) for name in [own] * (target == "photos") + names}
    if not new_sidecar and not any(change.added for change in edits.values()):
        return None
    return _Plan(photo, Write(now, new, sorted(leaves(keywords)), edits), new_sidecar, template)


def _edit(metadata: Metadata, old: list[Keyword], new: list[str], is_photo: bool) -> Edit:
    """Each manager reads a single list, so every list needs the old keywords too."""
    present = metadata.fields
    change = Edit({field: present[field] for field in fields.LISTS if field in present}, {}, {})
    written = [fields.TAGS_LIST, fields.HIERARCHICAL, fields.SUBJECT]
    if is_photo:
        has_iptc = IPTC in present or metadata.text("File:FileType") in _WITH_IPTC
        written.append(IPTC if has_iptc else fields.XMP_KEYWORDS)
    # Where the file's own lists differ over a keyword, one manager may have deleted it from the list that it edits.
    managed = leaves(fields.hierarchies(present))
    for field in written:
        held = keywords_in(present, field)
        known = leaves(held) | {key("/".join(keyword)) for keyword in held}
        copies = [keyword for keyword in old if not held or field == IPTC or key(keyword[-1]) not in managed]
        for keywords, into in ((copies, change.copied), ([(word,) for word in new], change.added)):
            for keyword in keywords:
                text = item(field, keyword)
                if known.isdisjoint({key(text), key("/".join(keyword))}) and (
                    field != IPTC or metadata.fits_iptc(text)
                ):
                    known.add(key(text))
                    into.setdefault(field, []).append(text)
    needs_utf8 = not all(map(str.isascii, change.copied.get(IPTC, []) + change.added.get(IPTC, [])))
    change.declared_utf8 = needs_utf8 and CHARSET not in present and not metadata.iptc_is_latin
    return change


def _obstacle(plan: _Plan) -> str:
    photo = plan.photo
    if not is_photo(photo.path):
        return "not a photo"
    file_type = photo.metadata[photo.path.name].text("File:FileType")
    if photo.path.name in plan.entry.edits and (file_type in _WITHOUT_XMP or is_unsupported(photo.path)):
        return f"keywords are not written into {file_type} files. Write sidecars instead"
    if plan.new_sidecar and len(os.fsencode(f".partial.{plan.new_sidecar}")) > 255:
        return "its name is too long for a sidecar's"
    if plan.new_sidecar and os.path.lexists(photo.files[plan.new_sidecar]):
        return f"{plan.new_sidecar} is in the way of its sidecar"
    return obstacle(photo, (photo.files[name] for name in plan.entry.edits))


def _arguments(change: Edit, metadata: Metadata) -> list[str]:
    items = [(field, text) for part in (change.copied, change.added) for field in part for text in part[field]]
    # Removing first keeps a file that two links lead to from getting a word twice.
    arguments = [f"-{field}{sign}={text}" for field, text in items for sign in "-+"]
    if any(field == IPTC for field, _ in items):
        arguments += metadata.iptc_arguments() + [f"-{CHARSET}=UTF8"] * change.declared_utf8
    return arguments


def _apply(plans: list[_Plan], journals: Journals) -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as scratch:
        drafts = _draft_sidecars(plans, Path(scratch))
        for plan in plans:
            journals.entries(plan.photo.path).append(plan.entry)
        journals.save(plan.photo.path for plan in plans)
        edits = [
            (plan.photo.files[name], arguments)
            for plan in plans
            for name, change in plan.entry.edits.items()
            if name != plan.new_sidecar and (arguments := _arguments(change, plan.photo.metadata[name]))
        ]
        errors = edit(edits, TIME_STEP)
        for sidecar, draft in drafts.items():
            try:
                with atomic(sidecar) as partial:
                    shutil.copyfile(draft, partial)
            except OSError as error:
                errors[sidecar] = error.strerror or str(error)

    failures = _failures(plans, errors)
    for plan in plans:
        plan.entry.is_applied = plan.photo.path not in failures
    journals.save(plan.photo.path for plan in plans)
    failed = {plan.photo.path: plan.entry for plan in plans if plan.photo.path in failures}
    revert_writes(failed, journals, Sidecars(), dry_run=False)
    return failures


def _draft_sidecars(plans: list[_Plan], scratch: Path) -> dict[Path, Path]:
    """New sidecars are made aside, so that the journal has their digests before they exist."""
    creating = {
        scratch / f"{index}.xmp": (plan, plan.new_sidecar) for index, plan in enumerate(plans) if plan.new_sidecar
    }
    for draft, (plan, _) in creating.items():
        draft.write_bytes(plan.template.read_bytes() if plan.template else _EMPTY_SIDECAR)
    edit([(draft, _arguments(plan.entry.edits[name], Metadata({}))) for draft, (plan, name) in creating.items()], 0)
    for draft, (plan, name) in creating.items():
        plan.entry.edits[name].created_digest = sha256(draft)
    return {plan.photo.files[name]: draft for draft, (plan, name) in creating.items()}


def _failures(plans: list[_Plan], errors: dict[Path, str]) -> dict[Path, str]:
    """Find failed writes by reading the files again, since exiftool skips some fields without an error."""
    now = read_metadata(plan.photo.files[name] for plan in plans for name in plan.entry.edits)
    failures: dict[Path, str] = {}
    for plan in plans:
        for name, change in plan.entry.edits.items():
            file = plan.photo.files[name]
            missed = [field for field in change.added if set(change.added[field]) - {*now[file].fields.get(field, [])}]
            if missed:
                cause = errors.get(file) or f"exiftool did not write {missed[0]}"
                failures.setdefault(plan.photo.path, plan.photo.cause(file, cause))
    return failures
