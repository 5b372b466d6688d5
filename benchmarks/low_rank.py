"""WK-Ridge's time and memory on synthetic features with IAPR TC-12's labels. It says nothing of accuracy."""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy import sparse

from tagmetric.data.readers.inria import FEATURES
from tagmetric.features.catalogue import KINDS
from tagmetric.features.matrices import FeatureSet
from tagmetric.recipe import Recipe
from tagmetric.selection import Validation
from tagmetric.study.workflow.methods import Method
from tagmetric.work import peak_megabytes

import stand_ins
from common import CONFIG


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder with iaprtc12/{train,test}.json")
    parser.add_argument("--images", type=int, default=50_000)
    options, features = parser.parse_args(), {}
    data = stand_ins.json_labels(options.samples / "iaprtc12").resized(options.images)
    for seed, (name, (_, dimension)) in enumerate(FEATURES.items()):
        values = stand_ins.synthetic_feature(data.labels, dimension, stand_ins.NON_ZERO.get(name), seed)
        features[name] = sparse.csr_array(values) if name in stand_ins.NON_ZERO else values.astype(np.float32)
    training, test = (FeatureSet(features, KINDS)[rows] for _, rows in data.parts())
    del features, values

    method, labels, start = Method(CONFIG, "wk_ridge_15"), data.labels[: data.train], time.process_time()
    fit = Recipe(**method.recipe).fit(training, Validation(training, labels, [np.arange(500)]), "single")
    fit.predictor.annotate(test)
    gigabytes = peak_megabytes() / 2**10
    print(f"{options.images:,} images: {time.process_time() - start:.0f} s of CPU, and {gigabytes:.1f} GB at most")


if __name__ == "__main__":
    main()
