"""Which methods a run applies to which data set, and the files that each job reads."""

import math
from collections.abc import Callable, Collection
from typing import Any

from tagmetric.features.catalogue import FROM_IMAGES, STANDARD, feature_names
from tagmetric.study.workflow.methods import Config, Method
from tagmetric.study.workflow.sources import Sources

_PAPERS = ("paper", "control")
_LEAST_GUESS = 5000


class Plan:
    def __init__(self, config: Config, targets: Callable[[], Collection[str]] = tuple) -> None:
        """`targets` is a function, as Snakemake sets them only after it has read the Snakefile."""
        self.config, self._targets = config, targets

    def method(self, name: str) -> Method:
        return Method(self.config, name)

    def methods(self, dataset: str) -> list[Method]:
        return [self.method(name) for name in self.config["methods"] if not self.why_not_run(dataset, name)]

    def why_not_run(self, dataset: str, name: str) -> str | None:
        if lacking := self.lacking(dataset, name):
            return f"{dataset} has no {lacking[0]} features"
        if name not in self.config["methods"]:
            return "not among the config's methods"
        if "papers" in self._targets() and "all" not in self._targets() and self.method(name).role not in _PAPERS:
            return "not part of the target papers"
        return None

    def lacking(self, dataset: str, name: str) -> list[str]:
        """The method's feature families that the data set can neither supply nor have extracted."""
        available = self._ready(dataset) or [*FROM_IMAGES, *self.config["backbones"]]
        return [family for family in self.method(name).families if family not in available]

    def twin(self, name: str) -> str | None:
        """For a search of few features: the method whose search starts with the same rounds."""
        method = self.method(name)
        if not method.limits_its_features:
            return None
        others = map(self.method, self.config["methods"])
        return next(
            (other.name for other in others if other.search == method.search and not other.limits_its_features), None
        )

    def default_measures(self, dataset: str, name: str) -> str | None:
        """What the method reads of the 15 features' mean distance, if it has no other feature."""
        method = self.method(name)
        is_standard = self.feature_files(dataset, name).keys() == self.family_files(dataset, STANDARD).keys()
        return method.facts.measures if method.uses_default_distances and is_standard else None

    def has_images(self, dataset: str) -> bool:
        return not self._ready(dataset)

    def image_count(self, dataset: str) -> int:
        """As published, or else guessed from the folder: it sizes jobs before any file is read."""
        expected = self.config["collections"][dataset].get("expect", {})
        if "train" in expected:
            return expected["train"] + expected.get("test", 0)
        return max(Sources(self.config).file_count(dataset), _LEAST_GUESS)

    def shard_count(self, dataset: str) -> int:
        # An even number, so that two cores finish together.
        return 2 * math.ceil(self.image_count(dataset) / self.config["features"]["shard_size"] / 2)

    def shards(self, dataset: str, family: str) -> list[str]:
        if family in self._ready(dataset):
            return [f"results/{dataset}/work/ready_features.npz"]
        family = "colour_sift" if family == "colour_words" else family
        return [f"results/{dataset}/work/features/{family}/{n}.npz" for n in range(self.shard_count(dataset))]

    def feature_files(self, dataset: str, name: str) -> dict[str, list[str]]:
        """The files of each feature that the method reads."""
        method = self.method(name)
        files = self.family_files(dataset, method.families)
        ready = self.config["collections"][dataset].get("features", {}) if method.reads_standard_features else {}
        return files | {feature: [f"results/{dataset}/work/ready_features.npz"] for feature in ready}

    def family_files(self, dataset: str, families: list[str]) -> dict[str, list[str]]:
        return {feature: self.shards(dataset, family) for family in families for feature in feature_names(family)}

    def feature_inputs(self, dataset: str, name: str) -> list[str]:
        return list(dict.fromkeys(path for paths in self.feature_files(dataset, name).values() for path in paths))

    def files_of(self, dataset: str, feature: str) -> list[str]:
        for family in [*FROM_IMAGES, *self.config["backbones"]]:
            if feature in feature_names(family):
                return self.shards(dataset, family)
        return [f"results/{dataset}/work/ready_features.npz"]

    def outputs(self, dataset: str, seed: str, kind: str) -> list[str]:
        """Every method's `scores` or `models` files."""
        suffix = {"scores": "npz", "models": "json"}[kind]
        runs = [(method.name, protocol) for method in self.methods(dataset) for protocol in method.protocols]
        return [f"results/{dataset}{seed}/{kind}/{name}.{protocol}.{suffix}" for name, protocol in runs]

    def validation(self, seed: str) -> dict[str, Any]:
        """The split's settings. `seed` is a path's `/seeds/<n>`, or empty."""
        return self.config["validation"] | ({"seed": int(seed.rpartition("/")[2])} if seed else {})

    def _ready(self, dataset: str) -> list[str]:
        return {"inria": STANDARD, "eccv2002": ["regions"], "mulan": ["blobs"]}.get(
            self.config["collections"][dataset].get("reader", "table"), []
        )
