"""Extract one family's features from one shard of images."""

from pathlib import Path
from typing import Any

import numpy as np

from tagmetric.features.family import as_matrices, family
from tagmetric.features.pictures import Pictures
from tagmetric.files import load_arrays, save_arrays
from tagmetric.study.workflow.job import run
from tagmetric.study.workflow.known_images import KnownImages
from tagmetric.study.workflow.methods import Config
from tagmetric.work import progress

KNOWN_IMAGES = Path("resources/generated/backbones")


def main(
    inputs: Any, outputs: Any, kind: str, settings: Config, max_side: int, shard: int, shards: int
) -> dict[str, float]:
    paths = np.array_split(load_arrays(inputs.images)["paths"], shards)[shard].tolist()
    pictures = Pictures(paths, max_side, [inputs.keypoints] if inputs.keypoints else [])
    if kind == "backbone":
        known = KnownImages(KNOWN_IMAGES, family(kind, settings))
        save_arrays(outputs.features, as_matrices(map(known.describe, progress(pictures, "extracting"))))
        return {"saved_cpu_seconds": known.saved_cpu_seconds}
    learned = load_arrays(inputs.learned) if inputs.learned else {}
    features = family(kind, settings).extract(pictures, len(pictures), learned)
    save_arrays(outputs.features, features)
    return {}


if __name__ == "__main__":
    run(main)
