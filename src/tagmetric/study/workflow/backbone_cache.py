"""A backbone's features by image. They learn nothing, so no other split, label or data set changes them."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from tagmetric._utils.files import atomic, load_arrays, save_arrays
from tagmetric.features.family import Family, Picture


class BackboneCache:
    """A file for each image, named by its pixels, in a folder named by the backbone's settings and version."""

    def __init__(self, root: Path, backbone: Family) -> None:
        self._backbone, self._folder = backbone, root / _identity(backbone)
        self.saved_cpu_seconds = 0.0

    def describe_all(self, pictures: Sequence[Picture]) -> list[dict[str, np.ndarray]]:
        paths = list(map(self._path, pictures))
        new = {path: picture for path, picture in zip(paths, pictures, strict=True) if not path.exists()}
        if new:
            start = time.process_time()
            described = list(self._backbone.describe_all(list(new.values())))
            cpu_seconds = (time.process_time() - start) / len(new)
            for path, features in zip(new, described, strict=True):
                with atomic(path, among_runs=True) as partial:
                    save_arrays(partial, {"features": features, "cpu_seconds": cpu_seconds})
        stored = list(map(load_arrays, paths))
        self.saved_cpu_seconds += sum(
            one["cpu_seconds"] for path, one in zip(paths, stored, strict=True) if path not in new
        )
        return [one["features"] for one in stored]

    def _path(self, picture: Picture) -> Path:
        digest = hashlib.sha256(str(picture.pixels.shape).encode() + picture.pixels.tobytes()).hexdigest()
        return self._folder / f"{digest}.npz"


def _identity(backbone: Family) -> str:
    return hashlib.sha256(json.dumps([asdict(backbone), backbone.version]).encode()).hexdigest()[:16]
