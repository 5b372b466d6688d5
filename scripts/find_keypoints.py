"""Find the Harris-Laplace points of one shard of images."""

from typing import Any

import numpy as np

from tagmetric.features.harris import Harris
from tagmetric.features.pictures import Pictures, pack_keypoints
from tagmetric.files import load_arrays, save_arrays
from tagmetric.study.workflow.job import run
from tagmetric.study.workflow.methods import Config
from tagmetric.work import progress


def main(inputs: Any, outputs: Any, kind: str, settings: Config, max_side: int, shard: int, shards: int) -> None:
    paths = np.array_split(load_arrays(inputs.images)["paths"], shards)[shard].tolist()
    pictures = progress(Pictures(paths, max_side), "finding keypoints")
    harris = Harris(**settings)
    points = [harris.points(picture.pixels) for picture in pictures]
    save_arrays(outputs.keypoints, pack_keypoints(points))


if __name__ == "__main__":
    run(main)
