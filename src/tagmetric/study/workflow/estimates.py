"""What a run will download, and about how much CPU time and disk it will take, scaled from the run on Corel5k."""

import csv
import shutil
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tagmetric._utils.errors import InputError
from tagmetric.config.folder import FOLDER
from tagmetric.study.workflow.job import Job
from tagmetric.study.workflow.plan import Plan
from tagmetric.study.workflow.receipts import FOLLOWS, NEW

_MEASURED_IMAGES, _MEASURED_PAIRS = 5000, 4 * 500 * 4500  # the pairs are of a validation and a training image
_OTHER_JOB = 2.0  # CPU seconds of a job that the measured run lacks
_BYTES_A_PAIR = {"compute_distances": 32, "compute_default_distances": 30}
_BYTES_AN_IMAGE = {
    "find_keypoints": 4_000,
    "extract_features colour": 15_000,
    "extract_features gist": 2_000,
    "extract_features colour_sift": 50_000,
    "extract_features sift": 11_000,
    "extract_features hue": 2_000,
    "extract_features rectangles": 3_000,
    "embed_features": 2_000,
    "learn_metric csml_v_15": 45_000,  # its axes, at Corel5k's size
}
_REASONS_SHOWN = 3


class Estimate(NamedTuple):
    cpu_seconds: float
    kept_bytes: float
    bank_bytes: float  # of its largest bank, which is deleted after use


class Forecast:
    def __init__(self, plan: Plan, jobs: Sequence[Job], order: Sequence[str], cores: int) -> None:
        """`jobs` are about to run, and `order` is that of their data sets."""
        self._plan, self._cores = plan, cores
        self._downloads = {job.wildcards["file"] for job in jobs if job.script == "download_source"}
        names = dict.fromkeys([*order, *(job.dataset for job in jobs if job.dataset)])
        self._jobs = {name: own for name in names if (own := [job for job in jobs if job.dataset == name])}
        self._estimates = {name: self._estimate(name, own) for name, own in self._jobs.items()}

    def text(self, why_due: Callable[[Job], str | None]) -> str:
        lines, untold = [], set(self._downloads)
        for name, jobs in self._jobs.items():
            seconds, kept, bank = self._estimates[name]
            count = f"{len(jobs)} jobs" if len(jobs) > 1 else "1 job"
            lines.append(f"  {name}: {count}, {_duration(seconds)} of CPU, {_size(kept + bank)} of disk")
            for source in (self._plan.config["sources"][key] for key in self._plan.sources.of(name)):
                if source["file"] in untold:
                    untold.remove(source["file"])
                    lines.append(f"    download {source['file']} ({source.get('size')}). Terms: {source['terms']}")
            reasons = Counter(reason for job in jobs if (reason := why_due(job)) not in (None, FOLLOWS, NEW))
            lines += [f"    {count} due because {reason}" for reason, count in reasons.most_common(_REASONS_SHOWN)]
        seconds = sum(estimate.cpu_seconds for estimate in self._estimates.values())
        disk = f"{_size(self._peak_bytes)} of disk at the peak, of {_size(_free_bytes())} that are free"
        total = f"In all: {_duration(seconds)} of CPU, and {disk}."
        wrapped = (textwrap.fill(line, 118, subsequent_indent=" " * 6, break_on_hyphens=False) for line in lines)
        return "\n".join(["The plan, with rough estimates:", *wrapped, total]) if lines else ""

    def check_disk(self) -> None:
        if self._peak_bytes > _free_bytes():
            raise InputError(
                f"{Path.cwd()}: this run needs about {_size(self._peak_bytes)} of disk, and {_size(_free_bytes())} are "
                "free. Free some, name a smaller target, or shorten the config's list `datasets`"
            )

    @property
    def _peak_bytes(self) -> float:
        """A data set's bank is built when the cores have little left to do for the one before."""
        banks = sorted((estimate.bank_bytes for estimate in self._estimates.values()), reverse=True)
        return sum(estimate.kept_bytes for estimate in self._estimates.values()) + sum(banks[: 1 + self._cores // 4])

    def _estimate(self, dataset: str, jobs: Sequence[Job]) -> Estimate:
        images = self._plan.image_count(dataset, least_guess=1)
        validation = self._plan.config["validation"]
        validated = validation["folds"] * min(validation["fold_size"], images // 6)
        pairs = min(validated * images * 0.9, validation["max_pairs"])
        seconds, kept, banks = 0.0, 0.0, Counter[str]()
        for job in jobs:
            stage, shards = job.stage, self._plan.shard_count(dataset) if "shard" in job.wildcards else 1
            cpu_seconds, measured_jobs = _measured().get(stage, (_OTHER_JOB, 1))
            if job.script in ("compute_distances", "compute_default_distances", "align_kernels"):
                seconds += cpu_seconds / measured_jobs * pairs / _MEASURED_PAIRS
            elif shards > 1:
                folds = len(job.outputs) ** 0.7  # they share the descriptors
                seconds += cpu_seconds / shards * images / _MEASURED_IMAGES * folds
            else:
                seconds += cpu_seconds / measured_jobs * images / _MEASURED_IMAGES
            new_outputs = sum(not Path(path).exists() for path in job.outputs)
            if job.script == "compute_distances":
                banks[job.wildcards["run"]] += round(new_outputs * _BYTES_A_PAIR[stage] * pairs)
            elif job.script == "unpack_source":
                kept += new_outputs * 10**6 * self._plan.config["sources"][job.wildcards["source"]].get("megabytes", 0)
            else:
                kept += new_outputs * _BYTES_AN_IMAGE.get(stage, 0) * images / shards
                kept += bool(new_outputs) * _BYTES_A_PAIR.get(stage, 0) * pairs
        return Estimate(max(seconds, len(jobs) / 2), kept, max(banks.values(), default=0))


@cache
def _measured() -> dict[str, tuple[float, int]]:
    """The CPU seconds and the number of jobs of each stage."""
    path = FOLDER / "results/reference/tables/costs.csv"
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines() if path.exists() else [])
    return {row["stage"]: (float(row["cpu_seconds"]), int(row["jobs"])) for row in rows}


def _free_bytes() -> int:
    return shutil.disk_usage("results" if Path("results").exists() else ".").free


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 5400 else f"{max(seconds / 60, 1):.0f} min"


def _size(count: float) -> str:
    return f"{max(count / 10**9, 0.1):.1f} GB"
