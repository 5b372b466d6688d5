"""Learn one family's visual words from training images."""

from typing import Any

from tagmetric.features.family import family
from tagmetric.features.pictures import Pictures
from tagmetric.files import load_arrays, save_arrays
from tagmetric.study.workflow.job import run
from tagmetric.study.workflow.methods import Config


def main(inputs: Any, outputs: Any, kind: str, settings: Config, max_side: int) -> None:
    images = load_arrays(inputs.images)
    pictures = Pictures(images["paths"], max_side, inputs.keypoints)
    learned = family(kind, settings).fit(pictures.__getitem__, int(images["training_count"]))
    save_arrays(outputs.learned, learned)


if __name__ == "__main__":
    run(main)
