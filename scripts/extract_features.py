"""Extract one family's features from one shard of images."""

from typing import Any

import numpy as np

from tagmetric.features.family import family
from tagmetric.features.pictures import Pictures
from tagmetric.files import load_arrays, save_arrays
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    paths = np.array_split(load_arrays(inputs.images)["paths"], settings["shards"])[settings["shard"]]
    pictures = Pictures(paths, settings["max_side"], [inputs.keypoints] if inputs.keypoints else [])
    learned = load_arrays(inputs.learned) if inputs.learned else {}
    features = family(settings["kind"], settings["settings"]).extract(pictures, len(pictures), learned)
    save_arrays(outputs.features, features)


if __name__ == "__main__":
    run(main)
