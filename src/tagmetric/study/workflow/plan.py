"""Which methods a run applies to which data set, and the files that each job reads."""

import math
from collections.abc import Callable, Collection
from typing import Any

from tagmetric.config.methods import Config, Method
from tagmetric.features.catalogue import FITTED, FROM_IMAGES, STANDARD, extracted_from, family_settings, feature_names
from tagmetric.study.workflow.runs import Run
from tagmetric.study.workflow.sources import Sources

_PAPERS = ("paper", "control")
_SUPPLIED_BY_READER = {"inria": STANDARD, "eccv2002": ["regions"], "mulan": ["blobs"]}  # feature families
_LEAST_GUESS = 5000  # of the number of images


class Plan:
    def __init__(self, config: Config, targets: Callable[[], Collection[str]] = tuple) -> None:
        """`targets` is a function, as Snakemake sets them only after it has read the Snakefile."""
        self.config, self._targets = config, targets
        self.sources = Sources(config)

    def feature_source(self, dataset: str) -> str:
        """The data set whose features this one uses. A sample would not repay those of all images."""
        return dataset if self.config["collections"][dataset].get("sample") else self.sources.image_source(dataset)

    @property
    def datasets(self) -> list[str]:
        """The data sets that the summary page covers."""
        targets = self._targets()
        if "evidence" not in targets:
            return self.config["datasets"]
        usual = self.config["datasets"] if "all" in targets else []
        return list(dict.fromkeys([*usual, *self.config["studies"]["evidence"]]))

    def method(self, name: str) -> Method:
        return Method(self.config, name)

    def methods(self, run: str) -> list[Method]:
        return [self.method(name) for name in self.config["methods"] if not self.why_not_run(run, name)]

    def wanted_methods(self, run: str) -> list[Method]:
        """Those that the targets are sure to fit in this run and in the data set's later ones."""
        targets, dataset = set(self._targets()), Run.parse(run).dataset
        wholes = {"all", "papers", "evidence", "results/report.html"} if dataset in self.datasets else set()
        wholes |= {f"results/{dataset}/report.html"}
        if self.fold_count(dataset):
            wholes |= {f"results/{dataset}/metrics.csv"}
        elif dataset in self.config["datasets"]:
            wholes |= {"seeds"}
        named = targets if self.fold_count(dataset) else set()
        return [method for method in self.methods(run) if not targets or targets & wholes or method.name in named]

    def why_not_run(self, run: str, name: str) -> str | None:
        dataset, seed, *_ = Run.parse(run)
        if lacking := self.lacking_families(dataset, name):
            return f"{dataset} has no {lacking[0]} features"
        if name not in self.config["methods"]:
            return "not among the config's methods"
        if "papers" in self._targets() and "all" not in self._targets() and self.method(name).role not in _PAPERS:
            return "not part of the target papers"
        return "not in studies.repeated" if seed and name not in self.config["studies"]["repeated"] else None

    def lacking_families(self, dataset: str, name: str) -> list[str]:
        """The method's feature families that the data set can neither supply nor have extracted."""
        if self.sources.lacks_photos(dataset):
            return self.method(name).lacking_without_photos
        available = self._supplied_families(dataset) or [*FROM_IMAGES, *self.config["backbones"]]
        return [family for family in self.method(name).families if family not in available]

    def label(self, dataset: str, name: str) -> str:
        """The method's name in tables, with the collection's own features if it reads them."""
        label, own = self.method(name).label, " + ".join(self._own_features(dataset, name))
        if own and self.sources.lacks_photos(dataset):
            return self.method(name).label_on_own_features
        return f"{label} + {own}" if own else label

    def feature_kinds(self, dataset: str, name: str) -> str:
        method, own = self.method(name), self._own_features(dataset, name)
        has_ours = not self.sources.lacks_photos(dataset) and method.families != method.backbones
        kinds = {"hand-crafted": has_ours, "pretrained": method.backbones, f"own: {' + '.join(own)}": own}
        return ", ".join(kind for kind, is_read in kinds.items() if is_read)

    def method_on(self, run: str, name: str) -> Method:
        """The method with the settings that suit the data set's features."""
        return Method(self.config, name, on_own_features=self.sources.lacks_photos(Run.parse(run).dataset))

    def twin(self, name: str) -> str | None:
        """For a search with `max_features`: the method without that limit, whose first rounds it can reuse."""
        method = self.method(name)
        if not method.limits_its_features:
            return None
        twins = (other for other in map(self.method, self.config["methods"]) if other.search == method.search)
        return next((twin.name for twin in twins if not twin.limits_its_features), None)

    def default_measures(self, run: str, name: str) -> str | None:
        """What the method reads of the 15 features' mean distance, if it has no other feature."""
        method = self.method_on(run, name)
        is_standard = self.feature_files(run, name).keys() == self.family_files(run, STANDARD).keys()
        return method.spec.measures if method.uses_default_distances and is_standard else None

    def has_images(self, dataset: str) -> bool:
        return not (self._supplied_families(dataset) or self.sources.lacks_photos(dataset))

    def image_count(self, dataset: str, least_guess: int = _LEAST_GUESS) -> int:
        """As published, or else guessed from the folder. It sizes jobs before any file is read."""
        collection = self.config["collections"][self.feature_source(dataset)]
        if collection.get("sample"):
            return collection["sample"]
        if "train" in (expected := collection.get("expect", {})):
            return expected["train"] + expected.get("test", 0)
        return max(self.sources.file_count(dataset), least_guess)

    def shard_count(self, dataset: str) -> int:
        # An even number, so that two cores finish together.
        return 2 * math.ceil(self.image_count(dataset) / self.config["features"]["shard_size"] / 2)

    def fold_count(self, dataset: str) -> int:
        """0 for a data set with one split."""
        return self.config["collections"][dataset].get("folds") or 0

    def parts(self, run: str) -> list[str]:
        """The runs that fit models: each fold of a data set that has folds."""
        whole = Run.parse(run)
        folds = range(self.fold_count(whole.dataset)) if whole.fold is None else ()
        return [str(whole._replace(fold=fold)) for fold in folds] or [run]

    def shards(self, run: str, family: str) -> list[str]:
        dataset, seed, fold, _ = Run.parse(run)
        if family in self._supplied_families(dataset):
            return self._ready_features(dataset)
        owner = Run(self.feature_source(dataset))
        if family in FITTED:
            owner = owner._replace(seed=seed) if fold is None else Run(dataset, fold=fold)
        family = family if family == "embedding" else extracted_from(family)  # only that has files of its own
        return [f"results/{owner}/work/features/{family}/{n}.npz" for n in range(self.shard_count(dataset))]

    def feature_files(self, run: str, name: str) -> dict[str, list[str]]:
        """The files of each feature that the method reads."""
        dataset = Run.parse(run).dataset
        files = self.family_files(run, self.method_on(run, name).families_with_regions)
        return files | {feature: self._ready_features(dataset) for feature in self._own_features(dataset, name)}

    def family_files(self, run: str, families: list[str]) -> dict[str, list[str]]:
        return {feature: self.shards(run, family) for family in families for feature in feature_names(family)}

    def feature_inputs(self, run: str, name: str) -> list[str]:
        return list(dict.fromkeys(path for paths in self.feature_files(run, name).values() for path in paths))

    def files_of(self, run: str, feature: str) -> list[str]:
        dataset = Run.parse(run).dataset
        for family in [*FROM_IMAGES, *self.config["backbones"]]:
            if feature in feature_names(family) and feature not in self.sources.own_features(dataset):
                return self.shards(run, family)
        return self._ready_features(dataset)

    def scores(self, run: str) -> list[str]:
        """Every method's score files. Those of a data set with folds are pooled."""
        return [f"results/{run}/scores/{name}.npz" for name in self._protocol_names(run)]

    def models(self, run: str) -> list[str]:
        """What every method chose, in each fold."""
        return [f"results/{part}/models/{name}.json" for part in self.parts(run) for name in self._protocol_names(run)]

    def equal_terms(self, run: str) -> list[str]:
        names = [method.name for method in self.methods(run) if method.shared_rules]
        return [f"results/{part}/work/equal_terms/{name}.npz" for part in self.parts(run) for name in names]

    def seeded_runs(self, dataset: str) -> list[str]:
        """The data set's own run, and those with other seeds. Folds have their own seeds already."""
        if self.fold_count(dataset):
            return self.parts(dataset)
        seeds = self.config["collections"][dataset].get("validation_seeds", self.config["studies"]["seeds"])
        return [dataset, *filter(self.methods, (str(Run(dataset, seed)) for seed in seeds if seed))]

    def reference_runs(self, dataset: str) -> list[str]:
        """Those of the full study, whatever the targets. A published figure is judged over several seeds."""
        is_benchmark = self.config["collections"][dataset].get("benchmark")
        return self.seeded_runs(dataset) if is_benchmark else self.parts(dataset)

    def judged_runs(self, dataset: str) -> list[str]:
        """Those that its verdicts rest on, for these targets."""
        targets = set(self._targets())
        if "seeds" in targets:
            return self.seeded_runs(dataset)
        wants_seeds = self.config["studies"]["with_seeds"] or targets & {"evidence", "write_reference"}
        return self.reference_runs(dataset) if wants_seeds else self.parts(dataset)

    def questions(self, dataset: str) -> list[str]:
        """Those that the data set answers."""
        studies, is_benchmark = self.config["studies"], self.config["collections"][dataset].get("benchmark")
        elsewhere = ["generalisation"] if dataset in studies["evidence"] else []
        return ["published"] * bool(is_benchmark) + (
            ["replication"] if dataset in studies["replication"] else elsewhere
        )

    def seed(self, run: str) -> int:
        """What a run adds to the config's seeds of the codebooks and the validation folds. Each fold has its own."""
        dataset, seed, fold, _ = Run.parse(run)
        return self.config["collections"][dataset].get("first_seed", 0) + (seed or fold or 0)

    def codebook_settings(self, run: str, family: str) -> dict[str, Any]:
        given = family_settings(self.config, family)
        seed = given["settings"].get("seed", 0) + self.seed(run)
        return given | {"settings": given["settings"] | {"seed": seed}, "fold": Run.parse(run).fold}

    def word_vectors(self, run: str, name: str) -> list[str]:
        method, dataset = self.method(name), Run.parse(run).dataset
        return [f"results/{dataset}/work/words/{method.backbones[0]}.npz"] if method.spec.reads_words else []

    def curve(self, dataset: str) -> dict[str, list[Any]] | None:
        """A data set with one split has a learning curve, if one of its methods reads its words."""
        methods, studies = self.methods(dataset), self.config["studies"]
        if self.fold_count(dataset) or not any(method.spec.reads_words for method in methods):
            return None
        unlabelled = [method.name for method in methods if not method.spec.needs_labels]
        drawn = [method.name for model in studies["curve"] for method in methods if method.model == model]
        return {"sizes": sorted(studies["labelled"]), "without_labels": unlabelled, "methods": drawn}

    def curve_scores(self, dataset: str) -> list[str]:
        curve = self.curve(dataset) or {"sizes": [], "methods": []}
        runs = [Run(dataset, labelled=size) for size in curve["sizes"]]
        return [f"results/{run}/scores/{name}.single.npz" for run in runs for name in curve["methods"]]

    def validation(self, run: str) -> dict[str, Any]:
        """The split's settings."""
        dataset, _, fold, labelled = Run.parse(run)
        settings, seed = self.config["validation"], self.config["validation"]["seed"] + self.seed(run)
        test_vocabulary = self.config["collections"][dataset].get("test_vocabulary", False)
        return settings | {"seed": seed, "fold": fold, "labelled": labelled, "test_vocabulary": test_vocabulary}

    def _protocol_names(self, run: str) -> list[str]:
        return [f"{method.name}.{protocol}" for method in self.methods(run) for protocol in method.protocols]

    def _own_features(self, dataset: str, name: str) -> list[str]:
        """The collection's own features that the method reads. Beside photos, they join the 15 features."""
        is_read = self.sources.lacks_photos(dataset) or self.method(name).reads_standard_features
        return list(self.sources.own_features(dataset)) if is_read else []

    def _ready_features(self, dataset: str) -> list[str]:
        return [f"results/{self.feature_source(dataset)}/work/ready_features.npz"]

    def _supplied_families(self, dataset: str) -> list[str]:
        return _SUPPLIED_BY_READER.get(self.sources.reader(dataset), [])
