"""What a write leaves in photos and sidecars, with the real exiftool."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from tagmetric._utils.errors import InputError
from tagmetric.tagger.keywords.adding import add_keywords
from tagmetric.tagger.keywords.reading import read_keywords
from tagmetric.tagger.keywords.undoing import undo_keywords

from keyword_files import contents, exiftool, needs_exiftool, photo, shown, stored, tag

pytestmark = needs_exiftool
both_targets = pytest.mark.parametrize("target", ["sidecars", "photos"])

LIGHTROOM = ["-HierarchicalSubject=Places|Paris", "-Subject=Places", "-Subject=Paris", "-Subject=old"]
# For each start, the arguments for each file by its suffix, and the keywords.
STARTS = {
    "none": ({}, set()),
    "iptc": ({".jpg": ["-IPTC:Keywords=old"]}, {"old"}),
    "subject": ({".jpg": ["-Subject=old"]}, {"old"}),
    "windows": ({".jpg": ["-XPKeywords=old;older"]}, {"old", "older"}),
    "lightroom": ({".jpg": LIGHTROOM}, {"Places/Paris", "old"}),
    "digikam": ({".jpg": ["-TagsList=Places/Paris"]}, {"Places/Paris"}),
    "usual sidecar": ({".jpg.xmp": ["-Subject=old"]}, {"old"}),
    "short sidecar": ({".xmp": LIGHTROOM}, {"Places/Paris", "old"}),
    "raw": ({".xmp": ["-Subject=old"]}, {"old"}),
    "sidecar without keywords": ({".jpg": ["-IPTC:Keywords=old"], ".jpg.xmp": ["-Rating=3"]}, {"old"}),
    "apart": ({".jpg": ["-TagsList=old"], ".jpg.xmp": ["-Subject=older"]}, {"old", "older"}),
    "flat sidecar": ({".jpg": ["-TagsList=Places/Paris"], ".jpg.xmp": ["-Subject=Paris"]}, {"Places/Paris"}),
}


@both_targets
def test_every_manager_shows_old_and_new_keywords_and_undo_restores_the_files(tmp_path, target):
    photos = {start: photo(tmp_path / f"{start}.jpg") for start in STARTS}
    (tmp_path / "raw.CR2").write_bytes(b"raw")
    for start, (files, _) in STARTS.items():
        for suffix, arguments in files.items():
            tag(tmp_path / f"{start}{suffix}", *arguments)
    before, files = contents(tmp_path), [*photos.values(), *tmp_path.glob("*.xmp")]
    fields, words = stored(*files), {path: ["cat", "forêt"] for path in photos.values()}

    assert add_keywords(words, target, dry_run=True) == (words, {}) and contents(tmp_path) == before
    assert add_keywords(words, target) == (words, {})
    for start, path in photos.items():
        expected, managers = STARTS[start][1] | {"cat", "forêt"}, shown(path)
        flat = {keyword.rpartition("/")[2] for keyword in expected}
        assert managers.pop("PhotoPrism") - {"Places"} == flat, start
        assert managers == dict.fromkeys(managers, expected), start
        written = [file for file in tmp_path.glob(f"{start}.*") if file.suffix == ".xmp"] + [path] * (
            target == "photos"
        )
        assert all(set(own["TagsList"]) == expected for own in stored(*written)), start
        assert target == "photos" or path.read_bytes() == before[path]
    assert not list(tmp_path.glob("*_*"))

    after = contents(tmp_path)
    assert undo_keywords([tmp_path], dry_run=True) == (words, {}) and contents(tmp_path) == after
    assert undo_keywords([tmp_path]) == (words, {})
    assert stored(*files) == fields and contents(tmp_path).keys() == before.keys()


@both_targets
def test_nothing_is_written_that_was_not_predicted(tmp_path, target):
    undeclared = ["-charset", "iptc=utf8", "-IPTC:Keywords=München"]
    cases = {
        photo(tmp_path / "a.jpg", *undeclared, "-Subject=München"): {"München"},
        photo(tmp_path / "b.jpg", *undeclared): {"München"},
        photo(tmp_path / "c.jpg", "-IPTC:Keywords=München"): {"München"},
        photo(tmp_path / "d.jpg", "-IPTC:Keywords=deleted", "-IPTC:Keywords=kept", "-Subject=kept"): {"kept"},
        photo(tmp_path / "e.jpg", "-Subject=fore\u0302t"): {"fore\u0302t"},
        photo(tmp_path / "f.jpg", "-Subject=deleted", "-Subject=kept"): {"kept"},
        photo(tmp_path / "g.jpg", "-TagsList=kept", "-HierarchicalSubject=kept", "-HierarchicalSubject=deleted"): None,
    }
    tag(tmp_path / "f.jpg.xmp", "-TagsList=kept")
    *paths, disputed = cases
    words = {path: ["cat"] for path in cases}
    assert add_keywords(words | {tmp_path / "e.jpg": ["forêt", "cat"]}, target) == (words, {})
    for path in paths:
        for manager in ("Immich", "digiKam", "darktable"):
            assert shown(path)[manager] == cases[path] | {"cat"}, (path, manager)
    assert target == "sidecars" or shown(disputed)["Immich"] == {"kept", "cat"}


def test_a_word_that_the_photo_has_is_not_added(tmp_path):
    path = photo(tmp_path / "a.jpg", "-TagsList=Animals/Cat", "-Subject=STRASSE", "-Subject=New\xa0York")
    before = contents(tmp_path)
    assert add_keywords({path: ["cat", "animals", "Straße", "New York", " "]}, "photos") == ({}, {})
    assert contents(tmp_path) == before
    assert add_keywords({path: ["dog", "Dog"]}, "photos").keywords == {path: ["dog"]}


@both_targets
def test_a_written_word_that_someone_deleted_does_not_come_back(tmp_path, target):
    path = photo(tmp_path / "a.jpg")
    add_keywords({path: ["cat", "dog"]}, target)
    fields = ("TagsList", "HierarchicalSubject", "Subject", "IPTC:Keywords")
    tag(path if target == "photos" else f"{path}.xmp", *(f"-{field}-=cat" for field in fields))
    assert add_keywords({path: ["cat", "dog", "fox"]}, target).keywords == {path: ["fox"]}


def test_a_deleted_sidecar_is_written_anew(tmp_path):
    path = photo(tmp_path / "a.jpg")
    add_keywords({path: ["cat"]}, "sidecars")
    Path(f"{path}.xmp").unlink()
    assert add_keywords({path: ["cat"]}, "sidecars").keywords == {path: ["cat"]}


def test_two_writes_at_once_can_both_be_undone(tmp_path):
    paths = [photo(tmp_path / name) for name in ("a.jpg", "b.jpg")]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda path: add_keywords({path: ["cat"]}, "sidecars"), paths))
    assert undo_keywords([tmp_path]).keywords | undo_keywords([tmp_path]).keywords == {path: ["cat"] for path in paths}


@both_targets
def test_names_and_words_stay_text(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    names = ["-all=.jpg", "a\n-b $x@.jpg", "%d%f/100%c $HOME.jpg", "# 海, é|*.jpg", " a.jpg", os.fsdecode(b"\xe9.jpg")]
    words = [
        "-delete",
        "$Make ${x}",
        "%f",
        "a|b",
        "AC/DC",
        "Frankfurt, Main",
        "海",
        "007",
        "True",
        "<a&amp;b>",
        "=1\\n",
    ]
    wanted = {photo(Path(name)): words for name in names} | {photo(Path("b.jpg")): ["two\nlines", "long" * 20]}
    assert add_keywords(wanted, target) == (wanted, {})
    shutil.copytree(".", copy := tmp_path / ".copy", ignore=shutil.ignore_patterns(".*"))
    found = read_keywords([copy / path for path in wanted]).by_photo
    assert list(found.values()) == [[(word,) for word in own] for own in wanted.values()]
    assert undo_keywords([Path()]) == (wanted, {})
    assert not any(stored(*wanted))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "gif", "avif"])
def test_pixels_and_dates_never_change(tmp_path, suffix):
    path = photo(tmp_path / f"a.{suffix}")
    os.utime(path, (1e9, 1e9))
    path.chmod(0o640)
    pixels = Image.open(path).tobytes()
    assert not add_keywords({path: ["cat"]}, "photos").failures
    assert all(keywords == {"cat"} for keywords in shown(path).values())
    assert Image.open(path).tobytes() == pixels and 0 < path.stat().st_mtime - 1e9 <= 2
    assert not undo_keywords([path]).failures
    assert Image.open(path).tobytes() == pixels and path.stat().st_mtime == 1e9 and stored(path) == [{}]
    assert path.stat().st_mode & 0o777 == 0o640


def test_other_iptc_text_keeps_its_meaning_and_its_digest(tmp_path):
    latin = photo(tmp_path / "a.jpg", "-Caption-Abstract=Köln", "-IPTCDigest=new")
    assert not add_keywords({latin: ["forêt", "海"]}, "photos").failures
    [fields] = stored(latin)
    assert (fields["Caption-Abstract"], fields["Keywords"], fields["Subject"]) == (["Köln"], ["forêt"], ["forêt", "海"])
    stored_digest, digest = exiftool("-s3", "-IPTCDigest", "-CurrentIPTCDigest", latin).split()
    assert stored_digest == digest
    undo_keywords([latin])
    assert stored(latin) == [{"Caption-Abstract": ["Köln"]}]


@both_targets
def test_links_stay_links(tmp_path, target):
    real = photo(tmp_path / "store/real.jpg")
    sidecar, other = tag(tmp_path / "store/real.jpg.xmp", "-Subject=old"), tag(tmp_path / "other.xmp", "-Rating=1")
    (album := tmp_path / "album").mkdir()
    links = {album / "a.jpg": real, album / "b.jpg": real, album / "a.jpg.xmp": other}
    for link, file in links.items():
        link.symlink_to(file)
    assert not add_keywords({album / "a.jpg": ["cat"], album / "b.jpg": ["cat"]}, target).failures
    assert all(own["Subject"] == ["old", "cat"] for own in stored(sidecar, other, *[real] * (target == "photos")))
    assert not undo_keywords([album]).failures
    assert stored(real, sidecar, other) == [{}, {"Subject": ["old"]}, {}]
    assert {link: link.readlink() for link in album.iterdir()} == links


def test_darktables_history_is_kept(tmp_path):
    path, sidecar, namespace = photo(tmp_path / "a.jpg"), tmp_path / "a.jpg.xmp", "http://darktable.sf.net/"
    sidecar.write_text(
        f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description rdf:about="" xmlns:darktable="{namespace}"><darktable:history><rdf:Seq>
        <rdf:li darktable:operation="exposure" darktable:params="00803f"/>
        <rdf:li darktable:operation="crop" darktable:params="gz12eJxj+A=="/>
        </rdf:Seq></darktable:history></rdf:Description></rdf:RDF></x:xmpmeta>"""
    )
    assert not add_keywords({path: ["cat"]}, "sidecars").failures
    steps = ElementTree.parse(sidecar).find(f".//{{{namespace}}}history")[0]
    values = [[*step.attrib.values(), *(part.text for part in step)] for step in steps]
    assert [own[-2:] for own in values] == [["exposure", "00803f"], ["crop", "gz12eJxj+A=="]]


def test_a_new_sidecar_hides_nothing_of_the_old_one(tmp_path):
    path = photo(tmp_path / "a.jpg")
    tag(tmp_path / "a.xmp", "-Description=At home")
    add_keywords({path: ["cat"]}, "sidecars")
    assert stored(tmp_path / "a.jpg.xmp")[0]["Description"] == ["At home"]


@both_targets
def test_words_do_not_reach_another_photo_through_a_shared_sidecar(tmp_path, target):
    first, second = photo(tmp_path / "a.jpg"), photo(tmp_path / "a.png")
    tag(tmp_path / "a.xmp", "-TagsList=old")
    add_keywords({first: ["cat"], second: ["dog"]}, target)
    assert (shown(first)["Immich"], shown(second)["Immich"]) == ({"old", "cat"}, {"old", "dog"})


def test_failures_are_named_and_stop_no_other_photo(tmp_path):
    names = ["good.jpg", "locked.jpg", "flat.bmp", "cut.jpg", "empty.jpg", "beside.jpg", "broken.jpg", "shut/a.jpg"]
    good, locked, flat, cut, empty, beside, broken, shut = (photo(tmp_path / name) for name in names)
    misnamed = photo(tmp_path / "misnamed.png").rename(tmp_path / "misnamed.jpg")
    sidecar = tag(tmp_path / "misnamed.jpg.xmp", "-Subject=old")
    locked.chmod(0o444)
    shut.parent.chmod(0o555)
    cut.write_bytes(cut.read_bytes()[:100])
    empty.write_bytes(b"")
    tag(tmp_path / "beside.xmp", "-Rating=1").chmod(0o444)
    (tmp_path / "broken.jpg.xmp").write_bytes(sidecar.read_bytes()[:-120])
    causes = {locked: "read-only", flat: "BMP", cut: "format error", empty: "empty", shut: "folder"}
    causes |= {beside: "beside.xmp: it is read-only", broken: "broken.jpg.xmp", misnamed: "PNG"}
    causes[tmp_path / "gone.jpg"] = "not a file"
    before = contents(tmp_path)

    changes = add_keywords({path: ["cat"] for path in [*causes, good]}, "photos")
    assert changes.keywords == {good: ["cat"]} and changes.failures.keys() == causes.keys()
    assert all(cause in changes.failures[path] for path, cause in causes.items()), changes.failures
    assert {path for path in before if path.read_bytes() != before[path]} <= {good, sidecar}
    assert stored(sidecar) == [{"Subject": ["old"]}]
    assert undo_keywords([tmp_path]) == ({good: ["cat"]}, {})
    assert not add_keywords({locked: ["cat"], flat: ["cat"]}, "sidecars").failures


def test_a_missing_exiftool_is_one_error(tmp_path, monkeypatch):
    path = photo(tmp_path / "a.jpg")
    monkeypatch.setenv("PATH", "")
    for call in (read_keywords, undo_keywords, lambda paths: add_keywords({paths[0]: ["cat"]}, "photos")):
        with pytest.raises(InputError, match=r"exiftool is not installed.*apt install"):
            call([path])
