import pickle

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from tagmetric import BestK, ImageFeatures, InputError, WkRidge, scorer

from albums import FEATURES, table, write_album
from helpers import ROOT


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    album = write_album(tmp_path_factory.mktemp("album"), train=50, test=10)
    labels = table(album)
    return [album / "photos" / name for name in labels["image"]], labels["words"].str.get_dummies(";").to_numpy()


def test_by_default_it_gives_the_15_features_in_the_order_of_the_images(photos):
    paths = photos[0][:6]
    transformer = ImageFeatures(settings=FEATURES)
    features = transformer.fit_transform(paths)
    assert len(features.names) == 15 and transformer.feature_names_ == features.names
    for again in (pickle.loads(pickle.dumps(transformer)), clone(transformer).fit(paths)):
        np.testing.assert_array_equal(again.transform(paths[::-1]), features[::-1])


@pytest.mark.parametrize(
    "form",
    [str, Image.open, lambda path: np.asarray(Image.open(path)), lambda path: np.asarray(Image.open(path)) / 255],
)
def test_paths_and_pixels_give_the_same_features(photos, form):
    paths = photos[0][:2]
    transformer = ImageFeatures(["gist", "colour"], max_side=100).fit(paths)
    np.testing.assert_array_equal(transformer.transform(map(form, paths)), transformer.transform(paths))


@pytest.mark.parametrize("method", [WkRidge(), BestK(RidgeClassifier(0.01))])
def test_a_pipeline_goes_from_paths_to_words(photos, method):
    paths, labels = photos
    pipeline = make_pipeline(ImageFeatures(["colour", "gist"]), method).fit(paths[:50], labels[:50])
    assert pipeline.predict(paths[50:]).shape == labels[50:].shape
    assert scorer("recall")(pipeline, paths[50:], labels[50:]) > 0.35


def test_the_embedding_is_learned_in_fit(photos):
    paths = photos[0][:12]
    transformer = ImageFeatures(["embedding"], settings=FEATURES)
    np.testing.assert_allclose(
        clone(transformer).fit(paths).transform(paths), transformer.fit_transform(paths), atol=1e-5
    )


@pytest.mark.parametrize(
    ("arguments", "images", "message"),
    [
        ({}, "photos", "must be a list of images"),
        ({}, [], "no image"),
        ({}, ["absent.jpg"], "absent.jpg"),
        ({}, np.zeros((40, 40, 3), np.uint8), "it is one image"),
        ({}, [np.full((40, 40, 3), 200.0)], "floats from 0 to 1"),
        ({"families": ["sifts"]}, ["a.jpg"], "families must be a list"),
        ({"settings": {"gist": {"sides": 64}}}, ["a.jpg"], "do not fit Gist"),
    ],
)
def test_what_is_wrong_is_named(arguments, images, message):
    with pytest.raises(InputError, match=message):
        ImageFeatures(**{"families": ["gist"]} | arguments).fit(images)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_first_lines_of_python_run(photos, page):
    paths, labels = photos
    names = {"paths": paths[:25], "new_paths": paths[25:27], "Y": labels[:25], "embeddings": labels[:25] + 0.1}
    exec((ROOT / page).read_text().split("```python")[1].partition("```")[0], names)
    assert names["Z"].shape == labels[:25].shape
