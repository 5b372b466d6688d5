"""Find the Harris-Laplace points of one shard of images."""

from typing import Any

import numpy as np

from tagmetric.features.harris import Harris
from tagmetric.features.pictures import Pictures, pack_keypoints
from tagmetric.files import load_arrays, save_arrays
from tagmetric.study.workflow.job import run
from tagmetric.work import progress


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    paths = np.array_split(load_arrays(inputs.images)["paths"], settings["shards"])[settings["shard"]]
    pictures = progress(Pictures(paths, settings["max_side"]), "finding keypoints")
    harris = Harris(**settings["settings"])
    points = [harris.points(picture.pixels) for picture in pictures]
    save_arrays(outputs.keypoints, pack_keypoints(points))


if __name__ == "__main__":
    run(main)
