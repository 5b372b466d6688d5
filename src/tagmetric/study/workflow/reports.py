"""Which tables and figures a run gets, and what they are given."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import chain
from pathlib import Path
from typing import Any

from tagmetric.config.folder import FOLDER
from tagmetric.config.loading import read_packaged
from tagmetric.config.methods import Config
from tagmetric.study.workflow.digests import content_digest
from tagmetric.study.workflow.plan import Plan
from tagmetric.study.workflow.runs import (
    IN_VERDICTS,
    RERUN,
    TABLES_BY_SECTION,
    WEIGHTS,
    Run,
    committed_findings,
    reference_folder,
)

OWN_TABLES = [*chain(*TABLES_BY_SECTION.values()), "comparisons"]
VERDICT_TABLES = ["claims", "verdicts"]
# A figure's module in `tagmetric.study.report`, and the methods of which one must have run. None needs no method.
FIGURES: dict[str, tuple[str, list[str] | None]] = {
    "claims": ("claim_figures", None),
    "f1_overview": ("overview_figures", None),
    "accuracy_and_time": ("overview_figures", None),
    "reliability": ("overview_figures", ["wk_ridge", "wk_ridge_15"]),
    "learning_curve": ("few_labels", None),
    "skl_crm_figure1": ("skl_crm_figures", ["skl_crm"]),
    "csml_figure1": ("csml_figures", None),
    "csml_figure3": ("example_figures", None),
    "csml_figure4": ("csml_figures", ["csml_i", "csml_ii", "csml_iii", "csml_iv", "csml_v"]),
    "csml_figure5": ("csml_figures", ["csml_v"]),
    "csml_figure6": ("example_figures", ["csml_v"]),
    "csml_figure7": ("example_figures", ["csml_v"]),
    "csml_convergence": ("csml_figures", ["csml_iii", "csml_v", "csml_iii_printed", "csml_v_printed"]),
}
WITH_REFERENCE = [*IN_VERDICTS, RERUN, "corel5k_blobs", "mirflickr_3000"]
_PRETRAINED_TABLES = ["results_pretrained", "text_lead"]
_NOT_COPIED = ("cmrm_retrieval", "words", "equal_terms", "gain_sources", "settings")
_TOY_SOURCES = {"toy", "toy_flickr"}


def committed_digests(dataset: str) -> list[str | None]:
    """Committed findings are no inputs of a job, as that would have Snakemake make them anew."""
    return list(map(content_digest, committed_findings(dataset)))


def article_digests() -> list[str | None]:
    """Of all that the article is made from."""
    results = (path for path in (FOLDER / "results/reference").rglob("*") if path.suffix in (".json", ".csv"))
    template = Path(__file__).parents[1] / "article/article.typ.jinja"
    return list(map(content_digest, [template, FOLDER / "CITATION.cff", FOLDER / "config", *sorted(results)]))


def shows_images(figure: str) -> bool:
    return FIGURES[figure][0] == "example_figures"


class Reports:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._config = plan, plan.config
        self.papers = {name: read_packaged(name) for name in ("published", "claims")}
        self.papers["pairs"] = plan.method("crm_paper_pairs").settings["pairs"]
        self.paper_tables, self.paper_figures = (list(self.papers["published"][kind]) for kind in ("tables", "figures"))

    def figures(self, dataset: str) -> list[str]:
        ran = {method.name for method in self._plan.methods(dataset)}
        return [
            name
            for name, (_, needed) in FIGURES.items()
            if (needed is None or ran & set(needed)) and self._is_applicable(name, dataset)
        ]

    def reference_files(self, dataset: str) -> dict[str, str]:
        """Each file that is committed, with the run's file that it copies. No figure among them shows an image.

        `write_reference` adds the tables that findings are enough for.
        """
        files, tables, figures = (
            ["metrics.csv", "work/predictions.npz"],
            ["results", "multi_label", "promotion"],
            ["f1_overview"],
        )
        if all(method.backbones for method in self._plan.methods(dataset)):
            tables, figures = [*_PRETRAINED_TABLES, *(["learning_curve"] if self._plan.curve(dataset) else [])], []
        elif dataset == "corel5k":
            tables = [name for name in [*self.paper_tables, *OWN_TABLES, "own_group"] if name not in _NOT_COPIED]
            figures = [name for name in self.figures(dataset) if not shows_images(name)]
        elif dataset == "corel5k_blobs":
            tables, figures = ["cmrm_retrieval"], []
        files += [f"tables/{name}.{suffix}" for name in tables for suffix in ("csv", "md")]
        files += [f"figures/{name}.png" for name in figures]
        copied = [] if self._plan.fold_count(dataset) else [f"results/{dataset}/{name}" for name in files]
        if dataset in [*IN_VERDICTS, RERUN]:
            # A rule's outputs are fixed before the targets are known, so these must not depend on them.
            copied += [f"results/{run}/findings.json" for run in self._plan.reference_runs(dataset)]
        names = (path.removeprefix(f"results/{dataset}/").removeprefix("work/") for path in copied)
        return {f"{reference_folder(dataset)}/{name}": path for name, path in zip(names, copied, strict=True)}

    def _is_applicable(self, figure: str, dataset: str) -> bool:
        if figure == "claims":
            return bool(set(self._plan.questions(dataset)) - {"published"})
        if figure == "learning_curve":
            return bool(self._plan.curve(dataset))
        if figure == "f1_overview":
            return not all(method.backbones for method in self._plan.methods(dataset))
        if figure == "accuracy_and_time":  # it needs the time of one split's own features
            return self._plan.feature_source(dataset) == dataset and not self._plan.fold_count(dataset)
        return self._plan.has_images(dataset) or not shows_images(figure)

    def benchmark(self, dataset: str) -> str | None:
        return self._config["collections"][dataset].get("benchmark")

    def metric_settings(self, run: str) -> dict[str, Any]:
        studies = self._config["studies"]
        return {"methods": self._described_methods(run), "headline": studies["headline"], "top": studies["top"]}

    def findings_settings(self, run: str) -> dict[str, Any]:
        """Those fields of `RunFindings` that the config decides."""
        plan, (dataset, seed, fold, _) = self._plan, Run.parse(run)
        causes = {name: plan.why_not_run(run, name) for name in self._config["methods"]}
        fields = {
            "data_set": dataset,
            "benchmark": self.benchmark(dataset),
            "questions": plan.questions(dataset),
            "is_toy": self._is_toy(dataset),
            "fold_count": plan.fold_count(dataset),
            "number": seed or fold or 0,
            "methods": self._described_methods(run),
            "not_run": {name: cause for name, cause in causes.items() if cause},
        }
        return {"run": fields, "top": self._config["studies"]["top"]}

    def findings_files(self, dataset: str) -> list[str]:
        return [f"results/{run}/findings.json" for run in self._plan.judged_runs(dataset)]

    def _is_toy(self, dataset: str) -> bool:
        return not _TOY_SOURCES.isdisjoint(self._plan.sources.of(dataset))

    def _described_methods(self, run: str) -> dict[str, dict[str, str]]:
        plan, dataset = self._plan, Run.parse(run).dataset
        return {
            method.name: {
                "label": plan.label(dataset, method.name),
                "role": method.role,
                "features": plan.feature_kinds(dataset, method.name),
            }
            for method in plan.methods(run)
        }

    def run(self, run: str, only: Sequence[str] | None = None) -> dict[str, Any]:
        """The argument of `Results.of`. With `only`, it is a partial run of these methods."""
        dataset, methods = Run.parse(run).dataset, {}
        has_verdicts = bool(self._plan.questions(dataset))
        names = [*self._config["methods"], *self._config["models"]] if only is None else only
        for method in map(self._plan.method, dict.fromkeys(names)):
            methods[method.name] = {
                "label": self._plan.label(dataset, method.name),
                "role": method.role,
                "protocols": method.protocols,
                "stages": method.stages,
                "why_not_run": self._plan.why_not_run(dataset, method.name),
            }
        return {
            "name": dataset,
            "folder": f"results/{run}",
            "parts": [f"results/{part}" for part in self._plan.parts(run)],
            "feature_source": self._plan.feature_source(dataset),
            "benchmark": self.benchmark(dataset),
            "is_own": self._plan.sources.reader(dataset) == "table" and not has_verdicts,
            "is_toy": self._is_toy(dataset),
            "is_partial": only is not None,
            "methods": methods,
            "findings_files": self.findings_files(dataset) if only is None else [],
            "seeded": committed_digests("corel5k") if has_verdicts and only is None else [],
            "curve": self._plan.curve(dataset) if only is None else None,
            "papers": self.papers,
        }

    def files(self, planned: Mapping[str, Any]) -> list[str]:
        """The files that tables and figures may read of this run. A partial one without methods has none."""
        dataset, folder = planned["name"], planned["folder"]
        ran = {name: method["protocols"] for name, method in planned["methods"].items() if not method["why_not_run"]}
        stems = [f"{name}.{protocol}" for name, protocols in ran.items() for protocol in protocols]
        files = [f"{folder}/scores/{stem}.npz" for stem in stems]
        files += [f"{part}/models/{stem}.json" for part in planned["parts"] for stem in stems]
        if not planned["is_partial"]:
            files += [f"{folder}/metrics.csv", *planned["findings_files"], *self._plan.curve_scores(dataset)]
        return [f"{folder}/work/collection.npz", *files] if files else []

    def page_files(self, dataset: str) -> list[str]:
        """Those of `files`, and what a page reads besides: the images, and where the data and weights came from."""
        plan, source = self._plan, self._plan.sources.image_source(dataset)
        backbones = sorted({backbone for method in plan.methods(dataset) for backbone in method.backbones})
        return [
            *self.files(self.run(dataset)),
            f"results/{dataset}/work/images.npz",
            f"results/{dataset}/work/left_out.json",
            *(f"results/{source}/work/manifests/{name}.json" for name in plan.sources.of(dataset)),
            *(WEIGHTS.format(family=backbone) for backbone in backbones),
        ]

    def missing_benchmarks(self, cause: str) -> dict[str, str]:
        """For each benchmark, why a table has no run on it. `cause` is for those that the config asks for."""
        wanted = set(map(self.benchmark, self._config["datasets"]))
        benchmarks = self.papers["published"]["benchmarks"]
        return {name: cause if name in wanted else "not among the config's datasets" for name in benchmarks}

    def missing_beside(self, dataset: str) -> dict[str, str]:
        """`missing_benchmarks`, for one data set's own tables."""
        return self.missing_benchmarks(f"this table covers {dataset} alone; see results/tables")

    def config_for_pages(self) -> Config:
        """The config without how sources are fetched, which changes no result and so must rerun nothing."""
        config = deepcopy(dict(sorted(self._config.items())))
        del config["downloads"]
        for source in config["sources"].values():
            source.pop("urls", None)
        for entry in config["models"].values():
            entry.pop("label", None)  # it may speak of features that this run lacks, and the tables have the right one
        return config

    def summary_figures(self) -> list[str]:
        """Those that the page over all data sets shows, and that other jobs draw."""
        datasets = [dataset for dataset in self._plan.datasets if "f1_overview" in self.figures(dataset)]
        return [
            *(f"results/{name}/figures/f1_overview.png" for name in datasets),
            "results/figures/skl_crm_figure1b.png",
        ]

    def summary(self, unfinished: dict[str, str]) -> dict[str, Any]:
        """The arguments of `write_summary`. `unfinished` has the cause for each data set without a report."""
        return {
            "runs": [self.run(dataset) for dataset in self._plan.datasets if dataset not in unfinished],
            "unfinished": unfinished,
            "missing": self.missing_benchmarks("its jobs did not finish"),
            "papers": self.papers,
            "config": self.config_for_pages(),
        }
