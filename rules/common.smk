# The checked config, and the functions that rules call.

import contextlib
import os
import re
import sys
from pathlib import Path

from tagmetric.errors import InputError
from tagmetric.workflow.code import code, templates
from tagmetric.workflow.config import checked
from tagmetric.workflow.failures import FailedRun
from tagmetric.workflow.methods import EXTRACTED, WITH_KEYPOINTS, extractor
from tagmetric.workflow.plan import Plan
from tagmetric.workflow.reports import FIGURES, OWN_TABLES, Reports, shows_images
from tagmetric.workflow.sources import Sources

try:
    config.update(checked(config))
    plan = Plan(config, lambda: workflow.dag_settings.targets if workflow.dag_settings else ())
    sources, reports = Sources(config), Reports(plan)
    # Fail now, with one line, on what would otherwise fail while the jobs are being planned.
    for dataset in config["datasets"]:
        sources.local_path(dataset)
    code("fit_model", *(plan.method(name).module for name in config["methods"]))
except InputError as error:
    sys.exit(f"error: {error}")

MAX_THREADS = 8  # for jobs whose result does not depend on their threads; BLAS jobs keep one


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def memory(base_mb, times_input=0.0):
    """A job's megabytes, from the size of its input files."""
    return lambda wildcards, input: int(base_mb + times_input * input.size_mb)


def shard_of(wildcards):
    return {"shard": int(wildcards.shard), "shards": plan.shard_count(wildcards.dataset)}


def family_code(script):
    return lambda w: code(script, f"tagmetric.features.{extractor(config, w.family)['module']}")


def earlier_models(wildcards):
    earlier = plan.method(wildcards.method).pairs_from
    return [
        f"results/{wildcards.dataset}{wildcards.seed}/models/{earlier}.{protocol}.json"
        for protocol in ("single", "batch")
        if earlier
    ]


def bank_inputs(wildcards):
    features = plan.feature_files(wildcards.dataset, wildcards.method)
    folder = f"results/{wildcards.dataset}{wildcards.seed}/work/distances"
    return [f"{folder}/{feature}.npy" for feature in features if plan.method(wildcards.method).uses_bank]


def model_memory(wildcards, input):
    # The bank is mapped piece by piece, so only the features count in full.
    features = sum(os.path.getsize(path) for path in input.features) / 2**20
    return int(2500 + 3.5 * features)


def finished_run(wildcards):
    return [f"results/{wildcards.dataset}/metrics.csv", *plan.outputs(wildcards.dataset, "", "models")]


def table_settings(wildcards):
    missing = reports.missing(f"this table covers {wildcards.dataset} alone; see results/tables")
    return {"run": reports.run(wildcards.dataset), "papers": reports.papers, "missing": missing}


def repeated_methods(dataset):
    return [name for name in REPEATED if not plan.lacking(dataset, name)]


def final_outputs(wildcards):
    """The page, and what it is made from, as Snakemake does not miss a file that only leads to a target."""
    paths = ["results/report.html"]
    for dataset in config["datasets"]:
        paths += plan.outputs(dataset, "", "scores") + plan.outputs(dataset, "", "models")
        paths += [f"results/{dataset}/metrics.csv", f"results/{dataset}/report.html"]
        paths += [f"results/{dataset}/figures/{name}.png" for name in reports.figures(dataset)]
        paths += expand(rules.write_tables.output, dataset=dataset)
    return paths


def summarise_what_finished(failed_run):
    """A failed job blocks `summarise`, so write its page over the other data sets, without counting it as done."""
    pages = {dataset: f"results/{dataset}/report.html" for dataset in config["datasets"]}
    causes = {dataset: failed_run.cause(page) for dataset, page in pages.items() if failed_run.left_unfinished(page)}
    if not causes or not failed_run.left_unfinished("results/report.html"):
        return
    for dataset, cause in causes.items():
        logger.error(f"{dataset} did not finish: {cause}")

    from tagmetric.report.summary import write_summary  # too slow for every start

    with contextlib.suppress(OSError, InputError):  # a full disk has had its message
        failed_run.mark_incomplete("results/report.html")
        write_summary(Path("results"), **reports.summary(causes))


wildcard_constraints:
    dataset=one_of(config["collections"]),
    source=one_of(config["sources"]),
    seed=r"(/seeds/\d+)?",
    shard=r"\d+",
    feature=r"\w+",
    file=r"[^/]+",
