"""From the colours of an embedded ICC profile to sRGB, in which all features are measured."""

import io
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image, ImageCms

_PROBE = Image.fromarray(np.array([list(product(range(0, 256, 17), repeat=3))], np.uint8))
_ROUNDING = 1.0  # the mean change, in levels of 255, that the many editions of sRGB stay below


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """`image` is L, RGB or CMYK. As in viewers, a profile that is damaged or of another mode is passed over."""
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) else None
    return transform.apply(image) if transform else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None also for a profile that is sRGB in effect, whose photos keep their exact pixels."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = _PROBE.convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).mean() > _ROUNDING else None
