import os

import numpy as np
import pytest

from tagmetric.errors import InputError
from tagmetric.features import backbone
from tagmetric.features.family import Picture, family
from tagmetric.study.workflow.known_images import KnownImages
from tagmetric.study.workflow.methods import extractor

from helpers import CONFIG

needs_pytorch = pytest.mark.skipif(not (backbone.is_installed() or os.environ.get("CI")), reason="make pretrained")


@needs_pytorch
@pytest.mark.slow
def test_the_real_backbone_sees_through_a_mirror_but_not_through_noise(picture):
    made_by = extractor(CONFIG, "dinov2_small")
    noise = np.random.default_rng(0).integers(0, 256, picture.shape, np.uint8)
    pictures = [
        Picture(np.ascontiguousarray(image), None) for image in (picture, picture[:, ::-1], noise, picture[:32])
    ]
    (vectors,) = family(made_by["kind"], made_by["settings"]).extract(pictures, 4, {}).values()
    assert vectors.shape == (4, 768)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.9 > 0.7 > vectors[0] @ vectors[2]


@needs_pytorch
@pytest.mark.slow
def test_a_local_folder_works_and_an_empty_one_is_named(tmp_path, picture):
    from transformers import ViTConfig, ViTModel

    config = ViTConfig(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16)
    ViTModel(config).save_pretrained(tmp_path / "vit")
    (tmp_path / "vit/preprocessor_config.json").write_text("{}")
    described = backbone.Backbone(name="vit", model=str(tmp_path / "vit"), side=64).describe(Picture(picture, None), {})
    assert described["vit"].shape == (32,)
    with pytest.raises(InputError, match=f"{tmp_path}: the backbone cannot be loaded"):
        backbone.Backbone(name="vit", model=str(tmp_path), side=64).describe(Picture(picture, None), {})


def test_without_pytorch_the_message_names_the_extra(monkeypatch, picture):
    monkeypatch.setattr(backbone, "is_installed", lambda: False)
    with pytest.raises(InputError, match=r"\[pretrained\]"):
        backbone.Backbone(name="a", model="b", side=64).describe(Picture(picture, None), {})


def test_the_study_describes_an_image_once_for_each_backbone(tmp_path, monkeypatch, picture):
    described = []

    def describe(self, picture, learned):
        described.append(picture)
        return {"a": picture.pixels[0, :, 0] / self.side}

    def features(pixels, side=64):
        known = KnownImages(tmp_path / "known", backbone.Backbone(name="a", model=str(tmp_path / "model"), side=side))
        np.testing.assert_array_equal(known.describe(Picture(pixels, None))["a"], pixels[0, :, 0] / side)
        return len(described)

    monkeypatch.setattr(backbone.Backbone, "describe", describe)
    assert [features(picture), features(picture.copy()), features(255 - picture), features(picture, 32)] == [1, 1, 2, 3]
    (tmp_path / "model").mkdir()
    (tmp_path / "model/model.safetensors").touch()
    assert features(picture) == 4
