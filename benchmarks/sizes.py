"""Every method of the Corel5k run in the working folder, on more images: each job's time, memory and `mem_mb`.

The stand-in repeats Corel5k's training images, with the bins of each repeat in another order. So its features are as
dense as real ones, no image has a twin, and nothing needs extracting. It says nothing of accuracy.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from tagmetric._utils.files import save_arrays, write_text
from tagmetric.config.folder import FOLDER
from tagmetric.config.loading import merge_configs
from tagmetric.data.collection import Collection, train_then_test
from tagmetric.features.catalogue import STANDARD, feature_names
from tagmetric.features.matrices import Matrix, load_feature, stack
from tagmetric.study.workflow.job import JobCost
from tagmetric.study.workflow.plan import Plan

from common import CONFIG, Corel5k

FAMILIES = [*STANDARD, "colour_words", "embedding", "rectangles"]
RULES = """split_collection compute_distances compute_default_distances find_neighbours align_kernels score_relevance
learn_metric propagate_words transfer_words fit_model compute_metrics announce_changes""".split()  # noqa: SIM905
SHORT_SEARCHES = {"skl_crm": {"max_features": 2}, "csml_printed": {"cs": [300]}}


def repeated(matrix: Matrix, rows: np.ndarray, repeats: np.ndarray) -> Matrix:
    """`repeats` are in rising order."""
    parts = []
    for repeat in np.unique(repeats):
        order = np.random.default_rng(repeat).permutation(matrix.shape[-1])
        part = matrix[rows[repeats == repeat]]
        parts.append(part[:, order].sorted_indices() if sparse.issparse(part) else part[..., order])
    return stack(parts)


def write_stand_in(folder: Path, plan: Plan, training: int, test: int) -> None:
    data, count = Corel5k(), training + test
    repeats, rows = np.divmod(np.random.default_rng(0).permutation(count), len(data.labels))
    ids = np.arange(count).astype(str)
    collection = Collection(ids, data.split.words, data.labels[rows], train_then_test(training, test))
    save_arrays(folder / "results/corel5k/work/collection.npz", vars(collection))
    for family in FAMILIES:
        real = {name: load_feature(Plan(CONFIG).shards("corel5k", family), name) for name in feature_names(family)}
        shards = plan.shards("corel5k", family)
        for shard, part in zip(shards, np.array_split(np.arange(count), len(shards)), strict=True):
            by_repeat = part[np.argsort(repeats[part], kind="stable")]
            made = {name: repeated(matrix, rows[by_repeat], repeats[by_repeat]) for name, matrix in real.items()}
            save_arrays(folder / shard, {name: matrix[np.argsort(by_repeat)] for name, matrix in made.items()})


def measure(folder: Path, count: int, options: argparse.Namespace) -> pd.DataFrame:
    expected = {"train": count - options.test_images, "test": options.test_images}
    overlay = {"collections": {"corel5k": {"expect": expected}}} | (SHORT_SEARCHES if options.short else {})
    overlay |= {"methods": options.methods} if options.methods else {}
    if not (folder / "results").exists():
        write_stand_in(folder, Plan(merge_configs(CONFIG, overlay)), *expected.values())
    settings = [f"{key}={json.dumps(value)}" for key, value in overlay.items()]
    command = [sys.executable, "-m", "snakemake", "results/corel5k/metrics.csv", "--cores", str(options.cores)]
    files = ["--snakefile", str(FOLDER / "Snakefile"), "--configfile", str(FOLDER / "config/corel5k.yaml")]
    subprocess.run([*command, *files, "--allowed-rules", *RULES, "--config", *settings], cwd=folder, check=True)

    rows = []
    for path in sorted(folder.glob("results/corel5k/logs/*.json")):
        job = JobCost.load(path)
        costs = {"cpu_seconds": job.cpu_seconds, "peak_mb": job.peak_megabytes, "mem_mb": job.requested_megabytes}
        rows.append({"images": count, "job": path.stem} | costs)
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("counts", type=int, nargs="*", default=[5000, 20_000, 50_000])
    parser.add_argument("--test-images", type=int, default=500)
    parser.add_argument("--short", action="store_true", help="SKL-CRM stops at two features, and the printed c at 300")
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="work in this folder, and go on where its last run stopped")
    parser.add_argument("--output", type=Path, default=Path("results/sizes.csv"))
    options, tables = parser.parse_args(), []
    for count in options.counts:
        with tempfile.TemporaryDirectory() as scratch:
            tables.append(measure(Path(options.keep or scratch, str(count)), count, options))
        print(tables[-1].round().to_string(index=False), flush=True)
        write_text(options.output, pd.concat(tables).to_csv(index=False, float_format="%.0f"))


if __name__ == "__main__":
    main()
