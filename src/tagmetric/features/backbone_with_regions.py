"""SigLIP's vectors for small regions of an image, which show objects that the whole image's vector misses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tagmetric._utils.arguments import COUNT, required
from tagmetric._utils.errors import InputError
from tagmetric.features.backbone import Backbone, as_array
from tagmetric.features.catalogue import regions_of
from tagmetric.features.matrices import unit_rows

_STEPS = 127  # of a byte. It loses no accuracy, and 50,000 photos then fit the cache


@dataclass(kw_only=True)
class BackboneWithRegions(Backbone):
    """A region is a square of patches, with a side of `regions`.

    SigLIP pools its patch tokens by an attention head. Run on a region's tokens alone, that head gives the region a
    vector in the space of the texts. So the network itself runs once.
    """

    regions: int = required(COUNT)

    @property
    def widths(self) -> dict[str, None]:
        return {self.name: None, regions_of(self.name): None}

    def _describe_batch(self, images: list[Image.Image]) -> list[dict[str, np.ndarray]]:
        import torch

        vision = self._network.vision_model
        with torch.inference_mode():
            output = vision(pixel_values=self._inputs(images)["pixel_values"])
            tokens = output.last_hidden_state
            by_region = tokens[:, _patches_by_region(round(tokens.shape[1] ** 0.5), self.regions)]
            regions = unit_rows(as_array(vision.head(by_region.flatten(0, 1))))
        rounded = np.split(np.round(_STEPS * regions).astype(np.int8), len(images))
        wholes = unit_rows(as_array(output.pooler_output))
        return [{self.name: whole, regions_of(self.name): parts} for whole, parts in zip(wholes, rounded, strict=True)]

    def _family_in(self, folder: Path) -> str:
        if (family := super()._family_in(folder)) != "siglip":
            raise InputError(
                f"{self.model}: its family is {family}, and only siglip has regions. "
                f"Set backbones.{self.name}.regions to null in the config"
            )
        return family


def _patches_by_region(side: int, size: int) -> np.ndarray:
    """(regions, patches), both row by row. If the size does not divide the side, the last regions overlap."""
    size = min(size, side)
    spans = np.minimum(np.arange(0, side, size), side - size)[:, None] + np.arange(size)
    return (side * spans[:, None, :, None] + spans[None, :, None, :]).reshape(-1, size * size)
