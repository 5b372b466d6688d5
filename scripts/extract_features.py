"""Extract one family's features from one shard of images."""

from typing import Any

import numpy as np

from tagmetric.features.family import family
from tagmetric.features.pictures import Pictures
from tagmetric.files import load_arrays, save_arrays
from tagmetric.study.workflow.job import run
from tagmetric.study.workflow.methods import Config


def main(inputs: Any, outputs: Any, kind: str, settings: Config, max_side: int, shard: int, shards: int) -> None:
    paths = np.array_split(load_arrays(inputs.images)["paths"], shards)[shard].tolist()
    pictures = Pictures(paths, max_side, [inputs.keypoints] if inputs.keypoints else [])
    learned = load_arrays(inputs.learned) if inputs.learned else {}
    features = family(kind, settings).extract(pictures, len(pictures), learned)
    save_arrays(outputs.features, features)


if __name__ == "__main__":
    run(main)
