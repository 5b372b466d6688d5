"""The families of backbones that we know, and each one's vector of a whole image, as its makers define it."""

from collections.abc import Callable
from typing import Any

Pooling = Callable[[Any, dict[str, Any]], Any]  # from a network and its inputs to a tensor


def _pooler_output(network: Any, inputs: dict[str, Any]) -> Any:
    return network(**inputs).pooler_output


def _class_token(network: Any, inputs: dict[str, Any]) -> Any:
    """The checkpoints of these families have no weights for the library's pooler, which would be random."""
    return network(**inputs).last_hidden_state[:, 0]


def _class_token_unmasked(network: Any, inputs: dict[str, Any]) -> Any:
    """MAE hides and shuffles patches, unless it is told not to."""
    import torch

    network.config.mask_ratio = 0.0
    in_order = torch.arange(network.embeddings.patch_embeddings.num_patches, device=network.device)
    return _class_token(network, inputs | {"noise": in_order.expand(len(inputs["pixel_values"]), -1)})


def _projection(network: Any, inputs: dict[str, Any]) -> Any:
    return as_tensor(network.get_image_features(**inputs))


def as_tensor(output: Any) -> Any:
    """transformers 5 wraps what version 4 returned."""
    return getattr(output, "pooler_output", output)


WITH_TEXT = ("clip", "siglip")
DINO = ("dinov2", "dinov2_with_registers")
_CONVOLUTIONAL = ("convnext", "convnextv2", "efficientnet", "mobilenet_v2", "regnet", "resnet")
POOLINGS: dict[str, Pooling] = {
    **dict.fromkeys(WITH_TEXT, _projection),
    **dict.fromkeys([*DINO, "beit", "swin", "swinv2", *_CONVOLUTIONAL], _pooler_output),
    **dict.fromkeys(["vit", "deit"], _class_token),
    "vit_mae": _class_token_unmasked,
}
