"""A pretrained image model as one more feature, and the vectors of texts if it reads them too."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import binding
from PIL import Image

from tagmetric._utils.arguments import TEXT, or_none, parameter, required, whole_number
from tagmetric._utils.errors import InputError
from tagmetric._utils.files import read_json
from tagmetric._utils.work import blocks, progress, thread_count
from tagmetric.features.family import PICTURES_AT_ONCE, Family, Picture
from tagmetric.features.pooling import DINO, POOLINGS, WITH_TEXT, as_tensor
from tagmetric.features.siglip_text import TOKENIZER, SiglipText
from tagmetric.features.weights import Weights, find_weights

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_SMALL_BYTES = 10**7  # of weights, below which bfloat16 saves no time
_TEXTS_AT_ONCE = 16
_PROCESSOR = "preprocessor_config.json"


def is_installed() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


@dataclass(kw_only=True)
class Backbone(Family):
    """`model` is a name on Hugging Face or a local folder. The feature is its own pooled output, at unit length.

    DINOv2 takes any size, so with a `side` it sees the whole image, resampled to that longer side. Its feature then
    joins the class token and the mean patch token, as its makers' classifier does. Model files without a `revision`
    have every family that way.
    """

    name: str = required(TEXT)
    model: str = required(TEXT)
    side: int | None = parameter(None, or_none(whole_number(32)))
    revision: str | None = parameter(None, or_none(TEXT))
    joins_tokens_of_any_family: bool = False

    @property
    def widths(self) -> dict[str, None]:
        return {self.name: None}

    def describe(self, picture: Picture, learned: Mapping[str, Any]) -> dict[str, np.ndarray]:
        return next(self.describe_all([picture]))

    def describe_all(self, pictures: Sequence[Picture]) -> Iterator[dict[str, np.ndarray]]:
        """A GPU takes them together. A CPU gains little from that, so there none depends on its batch."""
        for part in blocks(len(pictures), PICTURES_AT_ONCE if self.is_on_gpu else 1):
            yield from self._describe_batch([Image.fromarray(picture.pixels) for picture in pictures[part]])

    @property
    def is_on_gpu(self) -> bool:
        return self._network.device.type != "cpu"

    def _describe_batch(self, images: list[Image.Image]) -> list[dict[str, np.ndarray]]:
        import torch

        with torch.inference_mode():
            if self._joins_tokens:
                return [{self.name: vector} for vector in self._token_features(images)]
            pooled = as_array(POOLINGS[self.family](self._network, self._inputs(images))).reshape(len(images), -1)
        return [{self.name: vector / np.linalg.norm(vector)} for vector in pooled]

    def _inputs(self, images: list[Image.Image]) -> dict[str, Any]:
        inputs = self._processor(images=images, return_tensors="pt")
        return dict(inputs.to(self._network.device, self._network.dtype))

    def text_vectors(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text, in the space of the images' vectors."""
        if not self.reads_text:
            raise InputError(f"{self.name} reads no text. Take an image-text backbone, such as siglip2_base")
        texts = [text.lower() for text in texts]  # SigLIP was trained so
        if self._siglip_text:
            vectors = np.array([self._siglip_text(text) for text in progress(texts, "reading words")])
        else:
            parts = progress(blocks(len(texts), _TEXTS_AT_ONCE), "reading words")
            vectors = np.concatenate([self._read_texts(texts[part]) for part in parts])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _read_texts(self, texts: Sequence[str]) -> np.ndarray:
        network = self._network
        import torch

        # SigLIP was trained at the full length, and reads its last position.
        length = network.config.text_config.max_position_embeddings
        tokens = self._tokenizer(texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            return as_array(as_tensor(network.get_text_features(input_ids=tokens["input_ids"].to(network.device))))

    @property
    def reads_text(self) -> bool:
        return self.family in WITH_TEXT

    @cached_property
    def with_revision(self) -> "Backbone":
        return self if self.revision else replace(self, revision=self.weights.revision)

    @cached_property
    def weights(self) -> Weights:
        if not is_installed():
            raise InputError(
                f"{self.name} needs PyTorch. Install tagmetric with its extra, as in: pip install '.[pretrained]'"
            )
        with self._explain_load_errors():
            return find_weights(self.model, self.revision, self._family_in)

    @cached_property
    def family(self) -> str:
        return self._family_in(self.weights.folder)

    def _family_in(self, folder: Path) -> str:
        config = read_json(folder / "config.json")
        family = config.get("model_type", "timm" if "pretrained_cfg" in config else "unnamed")
        if family not in POOLINGS and not self.joins_tokens_of_any_family:
            raise InputError(f"{self.model}: its family is {family}, and tagmetric knows only {', '.join(POOLINGS)}")
        return family

    @property
    def _joins_tokens(self) -> bool:
        return self.joins_tokens_of_any_family or (self.side is not None and self.family in DINO)

    def _token_features(self, images: list[Image.Image]) -> list[np.ndarray]:
        """Images keep their shapes, so only those of one shape go through together."""
        import torch

        network, pixels = self._network, list(map(self._whole_image, images))
        features: dict[int, np.ndarray] = {}
        # ViT must be told to stretch its position codes, which DINOv2 does by itself.
        options = {"interpolate_pos_encoding": True} if self.family in ("vit", "deit") else {}
        for shape in {image.shape for image in pixels}:
            alike = [number for number, image in enumerate(pixels) if image.shape == shape]
            batch = torch.from_numpy(np.stack([pixels[number] for number in alike])).permute(0, 3, 1, 2)
            output = network(pixel_values=batch.to(network.device, network.dtype), **options)
            features |= dict(zip(alike, map(self._joined, as_array(output.last_hidden_state)), strict=True))
        return [features[number] for number in range(len(images))]

    def _whole_image(self, image: Image.Image) -> np.ndarray:
        assert self.side is not None
        patch, (mean, deviation) = getattr(self._network.config, "patch_size", 32), self._normalisation
        width, height = (max(round(n * self.side / max(image.size) / patch), 1) * patch for n in image.size)
        pixels = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
        return ((pixels / 255 - mean) / deviation).astype(np.float32)

    def _joined(self, states: np.ndarray) -> np.ndarray:
        first_patch = 1 + getattr(self._network.config, "num_register_tokens", 0)
        parts = [states[0], states[first_patch:].mean(axis=0)] if states.ndim == 2 else [states.mean(axis=(1, 2))]
        return np.concatenate([part / np.linalg.norm(part) for part in parts]) / np.sqrt(len(parts))

    @cached_property
    def _network(self) -> Any:
        folder = self.weights.folder
        # Spinning threads are very slow on a busy machine. PyTorch reads this as it loads, so load it here first.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        import torch
        import transformers

        torch.set_num_threads(thread_count())
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        # On a CPU with bfloat16 arithmetic that is faster, and features keep a cosine of 0.999.
        has_bfloat16 = device == "cpu" and binding.get_host_cpu_features().get("avx512bf16")
        is_small = sum(file.stat().st_size for file in folder.glob("*.safetensors")) < _SMALL_BYTES
        precision = torch.bfloat16 if has_bfloat16 and not is_small else torch.float32
        with self._explain_load_errors():
            options = {"use_safetensors": True, "trust_remote_code": False, "dtype": precision}
            return transformers.AutoModel.from_pretrained(folder, **options).to(device).eval()

    @cached_property
    def _processor(self) -> Any:
        from transformers import AutoImageProcessor

        with self._explain_load_errors():
            return AutoImageProcessor.from_pretrained(self.weights.with_any(_PROCESSOR), trust_remote_code=False)

    @cached_property
    def _siglip_text(self) -> SiglipText | None:
        with self._explain_load_errors():
            folder = self.weights.with_any(TOKENIZER, "spiece.model") if self.family == "siglip" else None
            return SiglipText(folder) if folder and (folder / TOKENIZER).exists() else None

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        with self._explain_load_errors():
            self.weights.with_any("tokenizer_config.json")
            return AutoTokenizer.from_pretrained(
                self.weights.with_any("tokenizer.json", "merges.txt", "spiece.model"), trust_remote_code=False
            )

    @cached_property
    def _normalisation(self) -> tuple[np.ndarray, np.ndarray]:
        with self._explain_load_errors():
            settings = read_json(self.weights.with_any(_PROCESSOR) / _PROCESSOR)
        return np.array(settings.get("image_mean", _IMAGENET_MEAN)), np.array(settings.get("image_std", _IMAGENET_STD))

    @contextmanager
    def _explain_load_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # the hub's client and the loaders raise errors of many kinds
            cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
            raise InputError(
                f"{self.model}: the backbone cannot be loaded from Hugging Face or as a folder ({cause}). "
                f"Set backbones.{self.name}.model in the config, or choose a method without it"
            ) from error


def as_array(tensor: Any) -> np.ndarray:
    return tensor.float().cpu().numpy()
