"""Time each hot loop beside its peer on one thread.

It reads the Corel5k run in the working folder.
"""

import argparse
import os
from importlib import import_module
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads

import cv2
import numpy as np
import pandas as pd

from tagmetric._utils.files import write_text
from tagmetric._utils.work import keep_freed_memory

from common import Corel5k, timed

PARTS = ["distances", "sift", "words", "greedy"]
COLUMNS = ["work", "peer", "ratio", "target", "ours", "theirs", "share_of_matrix_rate", "same_work"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of {', '.join(PARTS)}")
    parser.add_argument("--output", type=Path, default=Path("results/benchmarks.csv"))
    options, data, rows = parser.parse_args(), Corel5k(), []
    cv2.setNumThreads(1)
    keep_freed_memory()

    square = np.ones((2000, 2000), np.float32)
    peak = 2 * len(square) ** 3 / timed(lambda: square @ square, 5)[0]
    print(f"One core multiplies float32 matrices at {peak / 1e9:.0f} GFLOP/s.")
    for part in options.parts:
        for result in import_module(f"peers.{part}").compare(data):
            share = result.operations and result.operations / result.ours / peak
            ratio = result.theirs / result.ours
            rows.append(result._asdict() | {"ratio": ratio, "share_of_matrix_rate": share})
            print(f"{result.work}: {ratio:.2f} times as good as {result.peer} ({result.same_work})", flush=True)
            write_text(options.output, pd.DataFrame(rows)[COLUMNS].to_csv(index=False, float_format="%.4g"))


if __name__ == "__main__":
    main()
