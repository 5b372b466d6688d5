"""Finding a benchmark's unreadable images before any long work, and going on without them if asked to."""

import numpy as np

from tagmetric.data.collection import Collection
from tagmetric.data.images import MIN_SIDE, read_image
from tagmetric.errors import InputError
from tagmetric.work import in_threads


def without_broken_images(collection: Collection) -> tuple[Collection, list[str]]:
    """The images that can be read, and a line on what is wrong with each of the others."""
    if collection.paths is None:
        return collection, []
    faults = in_threads(_fault, collection.paths.tolist(), "checking images")
    is_readable = np.array([fault is None for fault in faults])
    return collection.take(is_readable), [fault for fault in faults if fault]


def _fault(path: str) -> str | None:
    try:
        read_image(path, MIN_SIDE)
    except InputError as error:
        return str(error)
    return None
