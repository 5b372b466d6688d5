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
        entries = {path: load_arrays(path) for path in paths if path.exists()}
        self.saved_cpu_seconds += sum(entries[path]["cpu_seconds"] for path in paths if path in entries)
        if new := {path: picture for path, picture in zip(paths, pictures, strict=True) if path not in entries}:
            start = time.process_time()
            described = list(self._backbone.describe_all(list(new.values())))
            cpu_seconds = (time.process_time() - start) / len(new)
            for path, features in zip(new, described, strict=True):
                entries[path] = {"features": features, "cpu_seconds": cpu_seconds}
                with atomic(path, among_runs=True) as partial:
                    save_arrays(partial, entries[path])
        # Copies, since two pictures may share an entry, and stacking empties each row.
        return [dict(entries[path]["features"]) for path in paths]

    def _path(self, picture: Picture) -> Path:
        digest = hashlib.sha256(str(picture.pixels.shape).encode() + picture.pixels.tobytes()).hexdigest()
        return self._folder / f"{digest}.npz"


def _identity(backbone: Family) -> str:
    return hashlib.sha256(json.dumps([asdict(backbone), backbone.version]).encode()).hexdigest()[:16]
