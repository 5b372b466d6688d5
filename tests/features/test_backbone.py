import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tagmetric._utils.cache import Cache
from tagmetric._utils.errors import InputError
from tagmetric.features import backbone
from tagmetric.features.backbone_with_regions import BackboneWithRegions
from tagmetric.features.catalogue import family_settings
from tagmetric.features.extractor import FeatureExtractor
from tagmetric.features.family import Picture, family
from tagmetric.features.matrices import unit_rows
from tagmetric.features.pooling import POOLINGS, WITH_TEXT
from tagmetric.study.workflow.backbone_cache import BackboneCache

from helpers import CONFIG
from tiny_models import needs_pytorch, write_model, write_sentencepiece


@needs_pytorch
@pytest.mark.slow
def test_the_real_backbone_sees_through_a_mirror_but_not_through_noise(picture):
    made_by = family_settings(CONFIG, "dinov2_small")
    noise = np.random.default_rng(0).integers(0, 256, picture.shape, np.uint8)
    pictures = [
        Picture(np.ascontiguousarray(image), None) for image in (picture, picture[:, ::-1], noise, picture[:32])
    ]
    (vectors,) = family(made_by["kind"], made_by["settings"]).extract_each(pictures, [{}])[0].values()
    assert vectors.shape == (4, 768)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.9 > 0.7 > vectors[0] @ vectors[2]


@needs_pytorch
@pytest.mark.slow
@pytest.mark.parametrize("name", POOLINGS)
def test_a_family_gives_the_vector_that_its_makers_go_on_with(tmp_path, picture, name):
    import torch

    network, processor = write_model(tmp_path, name)
    ours = backbone.Backbone(name="a", model=str(tmp_path))
    inputs = processor(images=Image.fromarray(picture), return_tensors="pt")
    with torch.inference_mode():
        if name in WITH_TEXT:
            output = network(**inputs, input_ids=torch.tensor([[2, 3] + [1] * 38]))
            expected = output.image_embeds
            np.testing.assert_allclose(ours.text_vectors(["AB", "a longer text"])[:1], output.text_embeds, atol=1e-4)
        elif name == "vit_mae":
            network.config.mask_ratio = 0.0
            expected = network(**inputs).last_hidden_state[:, 0]
        else:
            seen = []
            network.classifier.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
            network(**inputs)
            expected = seen[0][:, :16] if "dinov2" in name else seen[0]  # whose classifier adds the mean patch
    expected = expected.numpy().ravel()
    np.testing.assert_allclose(
        ours.describe(Picture(picture, None), {})["a"], expected / np.linalg.norm(expected), atol=1e-4
    )


@needs_pytorch
@pytest.mark.slow
@pytest.mark.parametrize(("size", "starts"), [(2, [0, 2]), (3, [0, 1]), (9, [0])])
def test_a_regions_vector_is_the_makers_head_on_its_patches_alone(tmp_path, picture, size, starts):
    import torch

    network, processor = write_model(tmp_path, "siglip")
    ours = BackboneWithRegions(name="a", model=str(tmp_path), regions=size).describe(Picture(picture, None), {})
    plain = backbone.Backbone(name="a", model=str(tmp_path)).describe(Picture(picture, None), {})
    np.testing.assert_allclose(ours["a"], plain["a"], atol=1e-6)
    with torch.inference_mode():
        output = network.vision_model(**processor(images=Image.fromarray(picture), return_tensors="pt"))
        grid = output.last_hidden_state.reshape(4, 4, 16)
        squares = [grid[top : top + size, left : left + size].reshape(1, -1, 16) for top in starts for left in starts]
        expected = np.vstack([network.vision_model.head(square).numpy() for square in squares])
    np.testing.assert_allclose(ours["a regions"], 127 * unit_rows(expected), atol=0.501)


@needs_pytorch
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"), [*((name, {}) for name in POOLINGS), ("dinov2", {"side": 48}), ("siglip", {"regions": 2})]
)
def test_a_gpus_batch_gives_what_single_pictures_give(tmp_path, monkeypatch, picture, name, settings):
    write_model(tmp_path, name)
    kind = BackboneWithRegions if "regions" in settings else backbone.Backbone
    ours = kind(name="a", model=str(tmp_path), **settings)
    pictures = [Picture(pixels, None) for pixels in (picture, picture[:64], 255 - picture, 255 - picture[:64])]
    singly = list(ours.describe_all(pictures))
    monkeypatch.setattr(backbone.Backbone, "is_on_gpu", True)
    for together, alone in zip(ours.describe_all(pictures), singly, strict=True):
        for feature, values in alone.items():
            np.testing.assert_allclose(together[feature], values, atol=1 if "regions" in feature else 1e-3)


@pytest.mark.parametrize("is_on_gpu", [False, True])
def test_photos_keep_their_own_features_among_cached_and_broken_ones(tmp_path, monkeypatch, is_on_gpu):
    batches = []

    def describe_batch(self, images):
        batches.append(len(images))
        return [{self.name: np.asarray(image, float)[0, 0]} for image in images]

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(backbone.Backbone, "is_on_gpu", is_on_gpu)
    monkeypatch.setattr(backbone.Backbone, "_describe_batch", describe_batch)
    photos = [tmp_path / f"{shade}.png" for shade in range(70)]
    for shade, photo in enumerate(photos):
        Image.new("RGB", (40, 40), (shade, 0, 0)).save(photo)
    photos[33].write_text("no image")
    with Cache() as cache:
        extractor = FeatureExtractor.of(["dinov2_small"], CONFIG).with_cache(cache)
        extractor.extract_all(photos[:8:2])
        usable, features, problems = extractor.extract(photos, int)
    assert features[features.names[0]][:, 0].tolist() == [int(photo.stem) for photo in usable]
    assert (len(usable), len(problems)) == (69, 1)
    assert batches == ([4, 28, 31, 6] if is_on_gpu else [1] * 69)


@needs_pytorch
def test_only_siglip_has_regions(tmp_path, picture):
    write_model(tmp_path, "clip")
    with pytest.raises(InputError, match=r"its family is clip.*backbones\.a\.regions to null"):
        BackboneWithRegions(name="a", model=str(tmp_path), regions=2).describe(Picture(picture, None), {})


@needs_pytorch
@pytest.mark.slow
def test_an_old_model_file_keeps_its_way_of_pooling_and_other_weights_are_noticed(tmp_path, picture):
    write_model(tmp_path, "vit")
    old = backbone.Backbone(name="a", model=str(tmp_path), side=64, joins_tokens_of_any_family=True)
    assert old.describe(Picture(picture, None), {})["a"].shape == (32,)
    revision = old.with_revision.revision
    write_model(tmp_path, "deit")
    with pytest.raises(InputError, match=f"but {revision} are needed"):
        backbone.Backbone(name="a", model=str(tmp_path), revision=revision).describe(Picture(picture, None), {})


@needs_pytorch
@pytest.mark.parametrize(
    ("config", "message"),
    [(None, "config.json"), ({"model_type": "bert"}, "its family is bert"), ({"pretrained_cfg": {}}, "family is timm")],
)
def test_any_other_folder_is_refused_in_one_line(tmp_path, picture, config, message):
    if config:
        (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=f"^{tmp_path}.*{message}.*$"):
        backbone.Backbone(name="a", model=str(tmp_path)).describe(Picture(picture, None), {})


@needs_pytorch
@pytest.mark.slow
def test_siglip_2s_texts_are_read_as_transformers_reads_them_but_without_pytorch(tmp_path):
    import torch

    network, _ = write_model(tmp_path, "siglip")
    tokenizer, texts = write_sentencepiece(tmp_path, "tokenizer.model"), ["a dog", "the sky " * 20]
    tokens = [([*tokenizer.encode(text)[:39], 1] + [0] * 40)[:40] for text in texts]
    with torch.inference_mode():
        expected = network.text_model(input_ids=torch.tensor(tokens)).pooler_output.numpy()
    found = backbone.Backbone(name="a", model=str(tmp_path)).text_vectors(["A dog", texts[1]])
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-5)
    assert after_reading_a_text(tmp_path) == "without PyTorch"


@needs_pytorch
@pytest.mark.slow
def test_siglip_1_reads_text_with_its_own_tokenizer_and_pytorch_does_not_spin(tmp_path):
    write_model(tmp_path, "siglip")
    write_sentencepiece(tmp_path, "spiece.model")
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "SiglipTokenizer"}')
    assert after_reading_a_text(tmp_path) == "PASSIVE"


def after_reading_a_text(folder):
    """The policy of OpenMP at the time that PyTorch was imported."""
    program = f"""
import os, sys
from tagmetric.features.backbone import Backbone
seen = []
def note(event, given):
    if event == "import" and given[0] == "torch":
        seen.append(os.environ.get("OMP_WAIT_POLICY"))
sys.addaudithook(note)
Backbone(name="a", model={str(folder)!r}).text_vectors(["a dog"])
print([*seen, "without PyTorch"][0])"""
    environment = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).strip()


@needs_pytorch
@pytest.mark.slow
def test_what_the_hubs_cache_lacks_beside_the_weights_is_fetched(tmp_path, monkeypatch, picture):
    write_model(hub := tmp_path / "hub", "clip")
    shutil.copytree(hub, cached := tmp_path / "cached", ignore=shutil.ignore_patterns("token*", "preprocessor*"))

    def snapshot_download(model, revision, allow_patterns, local_files_only=False):
        for path in (path for pattern in allow_patterns for path in hub.glob(pattern) if not local_files_only):
            shutil.copy(path, cached)
        return cached

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    ours, whole = backbone.Backbone(name="a", model="makers/model"), backbone.Backbone(name="a", model=str(hub))
    np.testing.assert_array_equal(ours.text_vectors(["dog"]), whole.text_vectors(["dog"]))
    assert ours.describe(Picture(picture, None), {})["a"].shape == (512,)


def test_without_pytorch_the_message_names_the_extra(monkeypatch, picture):
    monkeypatch.setattr(backbone, "is_installed", lambda: False)
    with pytest.raises(InputError, match=r"\[pretrained\]"):
        backbone.Backbone(name="a", model="b", side=64).describe(Picture(picture, None), {})


def test_the_study_describes_an_image_once_for_each_backbone(tmp_path, monkeypatch, picture):
    described = []

    def describe_all(self, pictures):
        described.extend(pictures)
        return [{"a": picture.pixels[0, :, 0] / self.side} for picture in pictures]

    def features(pixels, side=64, revision="1"):
        known = BackboneCache(tmp_path / "known", backbone.Backbone(name="a", model="b", side=side, revision=revision))
        np.testing.assert_array_equal(known.describe_all([Picture(pixels, None)])[0]["a"], pixels[0, :, 0] / side)
        return len(described)

    monkeypatch.setattr(backbone.Backbone, "describe_all", describe_all)
    assert [features(picture), features(picture.copy()), features(255 - picture), features(picture, 32)] == [1, 1, 2, 3]
    assert features(picture, revision="2") == 4
