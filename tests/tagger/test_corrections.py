"""The table of corrections, and what `train` makes of it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tagmetric
from tagmetric._utils.cache import Cache
from tagmetric.config.recipe import Recipe
from tagmetric.data.image_digest import image_digest
from tagmetric.metrics.evaluator import Evaluator
from tagmetric.metrics.word_quality import word_qualities
from tagmetric.tagger.corrections import fingerprint, read_corrections

from albums import table
from tiny_models import needs_pytorch


@pytest.fixture
def read(album, tmp_path, monkeypatch):
    """Two folders have different photos of the same names."""
    monkeypatch.chdir(tmp_path)
    for folder, topic in (("photos", "coast"), ("new", "park")):
        Path(folder).mkdir()
        for name, photo in zip("ab", sorted((album / "photos" / topic).iterdir()), strict=False):
            shutil.copy(photo, f"{folder}/{name}.jpeg")

    def corrections(*texts, **options):
        tables = [Path(f"{number}.csv") for number in range(len(texts))]
        for path, text in zip(tables, texts, strict=True):
            path.write_text(text)
        with Cache() as cache:
            found = read_corrections(tables, Path("photos"), cache, **options)
        return [(photo.as_posix(), word, is_present) for photo, _, word, is_present in found]

    return corrections


def test_a_later_table_overrules_and_an_empty_cell_says_nothing(read):
    first = "image,word,present\na.jpeg,sky,1\nnew/a.jpeg,'=x,0\nb.jpeg,sky,\nb.jpeg,Anna,1"
    second = "My marks\nPresent;Image;Word\nno;photos\\a.jpeg;Sky"
    assert read(first, second, exclude=["anna"]) == [("photos/a.jpeg", "Sky", False), ("new/a.jpeg", "=x", False)]


def test_a_correction_never_goes_to_a_namesake(read, caplog):
    with Cache() as cache:
        new, old = (fingerprint(image_digest(cache, name)) for name in ("new/a.jpeg", "photos/b.jpeg"))
    Path("new").rename("elsewhere")
    text = f"image,word,present,pixels\nnew/a.jpeg,sky,1,{new}\nC:\\before\\b.jpeg,sea,1,{old}"
    assert read(text) == [("photos/b.jpeg", "sea", True)]
    assert "0.csv, line 2: photos/a.jpeg is not the photo that was corrected" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,rank,word,confidence\na.jpeg,1,sky,0.9", "need the columns image, word and present"),
        ("image,word,present\na.jpeg,sky,0.9", "line 2: present is '0.9'"),
        ("image,word,present\na.jpeg,sky,x", "line 2: present is 'x'"),
        ("image,word,present\na.jpeg,,1", "line 2: there is no word"),
        ("image,word,present\na.jpeg,sky,1\nphotos/a.jpeg,Sky,0", "line 3: line 2 says the opposite"),
        ("image,word,present\nc.jpeg,sky,1", "line 2: c.jpeg is not in photos"),
        ("image,word,present\na.jpeg,sky,", "it has no correction"),
    ],
)
def test_a_refusal_names_the_table_and_the_cause(read, text, message):
    with pytest.raises(tagmetric.InputError, match=f"0.csv.*{message}"):
        read(text)


def test_a_word_works_only_if_it_is_given_and_was_told_from_some_noes():
    labels = np.tile(np.arange(20)[:, None] < 4, 3)
    ignored = ~labels & [False, False, True]
    given, evaluator = labels & [True, False, True], Evaluator(labels, ignored=ignored)
    qualities = word_qualities(np.array(list("abc")), evaluator, labels * 0.1, given, ignored)
    assert [quality.verdict for quality in qualities] == ["works", "ranks only", "too few to tell"]


def test_our_own_tables_do_not_pass_for_labels(album, command):
    train = "train", album / "photos", "--labels", "table.csv", "--method", "jec", "--model", "m"
    Path("table.csv").write_text("image,word,present,pixels\ncoast/0.jpeg,sky,1,px0")
    assert "Give it as --corrections" in command(*train, status=1)
    Path("table.csv").write_text("image,rank,word,confidence\ncoast/0.jpeg,1,sky,0.4")
    assert "each guess in it would be learned" in command(*train, status=1)
    Path("table.json").write_text(pd.concat([pd.read_csv("table.csv")] * 2).to_json(orient="records"))
    assert "each guess in it would be learned" in command(*train, "--labels", "table.json", status=1)


def write_marks(*rows):
    pd.DataFrame(rows, columns=["image", "word", "present"]).to_csv("marks.csv", index=False)
    return "marks.csv"


def words_of(model, photo):
    return {tag.word: tag.confidence for tag in tagmetric.annotate(model, photo, top=99)}


@pytest.fixture
def fits(monkeypatch):
    """What each fit was told. The first is the whole model's."""
    seen, plain = [], Recipe.fit
    monkeypatch.setattr(Recipe, "fit", lambda self, *given: seen.append(given[1]) or plain(self, *given))
    return seen


@needs_pytorch
@pytest.mark.slow
def test_only_what_was_marked_becomes_a_label(album, tiny, command, fits):
    labels = table(album)[:40]
    columns = labels["words"].str.get_dummies(";").assign(declared=0)
    columns.set_index(labels["image"]).to_csv("labels.csv")
    first, other = labels["image"][0], table(album)["image"][50]
    marks = write_marks((first, gone := labels["words"][0].split(";")[0], 0), (other, "Sky", 1), (other, "typo", 0))
    options = {"words": ["sheep"], "corrections": marks, "configfile": "tiny.yaml"}
    quality = tagmetric.train(album / "photos", "labels.csv", "m", **options)
    assert quality["words"] == sorted([*columns, "sheep"]) and quality["photos"] == 40
    assert {"sheep", "declared"} <= set(quality["untested_words"])
    told, sheep = fits[0], quality["words"].index("sheep")
    assert told.labels.sum() == columns.to_numpy().sum() and told.new_words == [sheep] and told.ignored[:, sheep].all()
    assert sorted(told.ignored.sum(axis=1)) == [1] * 40 + [len(quality["words"]) - 1]
    assert gone not in words_of("m", album / "photos" / first) and words_of("m", album / "photos" / other)["sky"] == 1
    assert tagmetric.search("m", album / "photos" / first, gone)[0].confidence == 0


@needs_pytorch
@pytest.mark.slow
def test_a_model_without_labels_learns_from_a_few_corrections(album, tiny, command):
    train = "train", album / "photos", "--words", "sky", "snow", "--configfile", "tiny.yaml", "--model"
    command(*train, "old")
    snowy = table(album).query("words.str.contains('snow')")["image"].tolist()
    said = command(*train, "new", "--corrections", write_marks(*((name, "snow", 1) for name in snowy[:8])))
    assert "no label but the corrections" in said
    old, new = (
        pd.DataFrame([words_of(name, album / "photos" / photo) for photo in snowy[8:]]) for name in ("old", "new")
    )
    assert new["snow"].mean() > old["snow"].mean() and new.max(axis=None) <= 1
    np.testing.assert_allclose(new["sky"], old["sky"], atol=1e-4)


@pytest.mark.slow
def test_another_method_says_what_it_cannot_learn_from_and_still_keeps_the_marks(album, command, fits):
    (labels := table(album))[:30].to_csv("labels.csv", index=False)
    marks = write_marks((labels["image"][0], "Anna", 1), (other := labels["image"][50], "sky", 1))
    options = "--labels", "labels.csv", "--corrections", marks, "--configfile", album / "small.yaml"
    said = command("train", album / "photos", *options, "--method", "crm_grid", "--model", "m")
    assert "takes 29 unknown labels for a no" in said and "leaves out 1 photo with nothing but corrections" in said
    assert len(fits[0].labels) == 30 and words_of("m", album / "photos" / other)["sky"] == 1
