"""Learn the reduction of the colour SIFT histograms from the first training images, which are in random order."""

from typing import Any

from tagmetric.features.embedding import Embedding, fit_embedding
from tagmetric.features.matrices import load_first_rows
from tagmetric.files import load_arrays, save_arrays
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, **settings: Any) -> None:
    embedding = Embedding(**settings)
    count = min(embedding.samples, int(load_arrays(inputs.images)["training_count"]))
    histograms = load_first_rows(inputs.features, count)
    save_arrays(outputs.embedding, fit_embedding(histograms, embedding.dimension, embedding.whitening))


if __name__ == "__main__":
    run(main)
