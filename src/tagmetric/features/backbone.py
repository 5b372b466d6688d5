"""A pretrained image model as one more feature. Only this module needs PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
from llvmlite import binding
from PIL import Image

from tagmetric.arguments import TEXT, Limit, whole_number
from tagmetric.errors import InputError
from tagmetric.features.family import Family, Picture
from tagmetric.work import thread_count

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def is_installed() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


@dataclass(kw_only=True)
class Backbone(Family):
    """`model` is a name on Hugging Face or a local folder. The image's longer side is resampled to `side`.

    The feature joins the class token and the mean patch token, and has unit length. A convolutional model
    gives its pooled map. Images go through one at a time, so that none depends on its batch.
    """

    name: str
    model: str
    side: int

    _limits: ClassVar[Mapping[str, Limit]] = {"name": TEXT, "model": TEXT, "side": whole_number(32)}

    @property
    def widths(self) -> dict[str, None]:
        return {self.name: None}

    def describe(self, picture: Picture, learned: Mapping[str, Any]) -> dict[str, np.ndarray]:
        network, mean, deviation = self._loaded
        import torch

        patch = getattr(network.config, "patch_size", 32)
        height, width = (
            max(round(n * self.side / max(picture.pixels.shape[:2]) / patch), 1) * patch
            for n in picture.pixels.shape[:2]
        )
        pixels = np.asarray(Image.fromarray(picture.pixels).resize((width, height), Image.Resampling.BICUBIC))
        batch = torch.from_numpy(((pixels / 255 - mean) / deviation).astype(np.float32)).permute(2, 0, 1)[None]
        # ViT must be told to stretch its position codes, which DINOv2 does by itself.
        options = {"interpolate_pos_encoding": True} if network.config.model_type in ("vit", "deit") else {}
        with torch.inference_mode():
            states = (
                network(pixel_values=batch.to(network.device, network.dtype), **options)
                .last_hidden_state[0]
                .float()
                .cpu()
                .numpy()
            )
        first_patch = 1 + getattr(network.config, "num_register_tokens", 0)
        parts = [states[0], states[first_patch:].mean(axis=0)] if states.ndim == 2 else [states.mean(axis=(1, 2))]
        return {self.name: np.concatenate([part / np.linalg.norm(part) for part in parts]) / np.sqrt(len(parts))}

    @cached_property
    def _loaded(self) -> tuple[Any, np.ndarray, np.ndarray]:
        if not is_installed():
            raise InputError(
                f"{self.name} needs PyTorch. Install tagmetric with its extra, as in: pip install '.[pretrained]'"
            )
        import torch
        import transformers
        from transformers.image_processing_base import ImageProcessingMixin

        torch.set_num_threads(thread_count())
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            # Safetensors only: the older weight files are pickles.
            network = transformers.AutoModel.from_pretrained(
                self.model, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
            preparation = ImageProcessingMixin.get_image_processor_dict(self.model)[0]
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{self.model}: the backbone cannot be loaded from Hugging Face or as a folder ({cause}). "
                f"Set backbones.{self.name}.model in the config, or choose a method without it"
            ) from error
        device = "cuda" if torch.cuda.is_available() else "cpu"
        # On a CPU with bfloat16 arithmetic that is three times as fast, and features keep a cosine of 0.999.
        has_bfloat16 = device == "cpu" and binding.get_host_cpu_features().get("avx512bf16")
        precision = torch.bfloat16 if has_bfloat16 else torch.float32
        mean, deviation = (preparation.get("image_mean", _IMAGENET_MEAN), preparation.get("image_std", _IMAGENET_STD))
        return network.to(device, precision).eval(), np.array(mean), np.array(deviation)
