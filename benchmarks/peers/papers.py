"""The target `papers` on Corel5k, from the images and on two cores, beside the first release."""

import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from versions import CURRENT, KEPT, RELEASE, released

from tagmetric.files import read_json

from common import Comparison, Corel5k

PRINTED = ["csml_iii_printed", "csml_v_printed"]
SEARCHES = [
    "skl_crm",
    *(f"skl_crm_{name}" for name in ("default_kernels", "standard_kernels", "two_features", "weighted")),
]


def compare(data: Corel5k) -> Iterator[Comparison]:
    usages, folders = [], []
    for version in (released(), CURRENT):
        shutil.rmtree(folder := KEPT / version.name, ignore_errors=True)
        usages.append(version.snakemake(folder, "corel5k", "papers", "--cores", 2, "--config", data.source))
        folders.append(folder / "results/corel5k")
    (before, now), (old, new) = usages, folders

    (verdict := KEPT / "current/results/corel5k/reference_check.txt").unlink(missing_ok=True)
    CURRENT.snakemake(KEPT / "current", "corel5k", "papers", "check_reference", "--cores", 2, "--config", data.source)
    evidence = verdict.read_text().strip()
    yield Comparison("papers, by the clock", RELEASE, 2.5, now.seconds, before.seconds, evidence)
    yield Comparison("papers, CPU", RELEASE, 2.5, now.cpu_seconds, before.cpu_seconds, evidence)
    yield Comparison("the printed CSML III and V, CPU", RELEASE, 5, _cpu(new, PRINTED), _cpu(old, PRINTED), evidence)

    same = sum(ours == theirs for ours, theirs in zip(_choices(new), _choices(old), strict=True))
    choices = f"{same} of {2 * len(SEARCHES)} searches choose the same pairs, weights, beta and mu"
    yield Comparison("SKL-CRM and its controls, CPU", RELEASE, 2.5, _cpu(new, SEARCHES), _cpu(old, SEARCHES), choices)
    yield Comparison("work/ after the run", RELEASE, 4.8 / 2.5, _gigabytes(new), _gigabytes(old), evidence, unit="GB")


def _cpu(folder: Path, methods: Collection[str]) -> float:
    logs = [log.read_text() for method in methods for log in folder.glob(f"logs/*.{method}.log")]
    return sum(float(re.findall(r"([\d.]+) s of CPU", log)[-1]) for log in logs)


def _choices(folder: Path) -> Iterator[list[object]]:
    for method in SEARCHES:
        for path in sorted(folder.glob(f"models/{method}.*.json")):
            yield list(map(read_json(path).get, ["pairs", "weights", "beta", "mu"]))


def _gigabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.glob("work/**/*")) / 2**30
