"""A trained model: photos in, words with confidences out."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagmetric.arguments import built
from tagmetric.decisions.calibration import Calibration
from tagmetric.errors import InputError, about
from tagmetric.features.describer import Describer
from tagmetric.features.matrices import FeatureSet
from tagmetric.files import PathLike
from tagmetric.predictor import Predictor
from tagmetric.released import Annotator, AnnotatorPredictor
from tagmetric.tagger.fields import Sizes
from tagmetric.tagger.model_file import About, as_damage, read_about, read_content, write_model
from tagmetric.tagger.stored_describer import DESCRIBER
from tagmetric.tagger.stored_predictor import CALIBRATION, PREDICTOR, width_of
from tagmetric.tagger.version_1 import migrated
from tagmetric.work import blocks, progress

_AT_ONCE = 480  # photos: enough to repay indexing the training images, and the bound on memory


class Judgement(NamedTuple):
    """Of one photo. Without a `problem`, it has every word's confidence, and the words from best to worst."""

    path: Path
    problem: str | None
    confidences: np.ndarray = np.empty(0)
    ranking: np.ndarray = np.empty(0, int)


@dataclass
class Model:
    method: str
    words: list[str]
    quality: dict[str, Any]
    describer: Describer
    predictor: Predictor
    calibration: Calibration | None  # unless the predictor gives probabilities
    source: str = "the model"
    sizes: Sizes = field(default_factory=Sizes)  # as they were loaded

    def judge(self, paths: Sequence[Path]) -> Iterator[Judgement]:
        with progress(None, "reading photos", total=len(paths)) as bar:
            for part in blocks(len(paths), _AT_ONCE):
                features, problems = self.describer.describe(paths[part], bar.update)
                rows = iter(()) if features is None else zip(*self.confidences_and_rankings(features), strict=True)
                for path, problem in zip(paths[part], problems, strict=True):
                    yield Judgement(path, problem) if problem else Judgement(path, None, *next(rows))

    def confidences_and_rankings(self, features: FeatureSet) -> tuple[np.ndarray, np.ndarray]:
        with about(self.source), np.errstate(all="ignore"):
            for name, width in features.widths.items():
                if self.sizes.get(width_of(name), width) != width:
                    raise InputError(f"it was trained on another {name}, of {self.sizes[width_of(name)]} values")
            scores, preferences, _ = self.predictor.annotate(features)
            confidences = self.calibration(scores) if self.calibration else scores
            if confidences.shape != (len(features), len(self.words)) or not np.isfinite(confidences).all():
                raise InputError("a damaged model: it does not give each word a number")
        order = self.predictor.order
        return confidences.astype(np.float32), order[np.argsort(-preferences[:, order], axis=1, kind="stable")]

    def save(self, path: PathLike) -> None:
        is_own_class = isinstance(self.predictor, AnnotatorPredictor)
        content = {
            "features": DESCRIBER.stored(self.describer),
            "predictor": (_stored_annotator if is_own_class else PREDICTOR.stored)(self.predictor),
            "calibration": CALIBRATION.stored(self.calibration),
        }
        write_model(path, {"method": self.method, "words": self.words, "quality": self.quality}, content)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        header = read_about(path)
        return cls.of(path, header, read_content(path, header))

    @classmethod
    def of(cls, path: PathLike, header: About, content: dict[str, Any]) -> "Model":
        sizes = Sizes(words=len(header.words))
        with as_damage(path):
            content = migrated(header.description, content) if header.version == 1 else content
            stored = content["predictor"]
            module = stored["class"].rpartition(".")[0] if stored["id"] == "annotator" else None
        if module and module not in sys.modules:  # a file must not decide which code is run
            raise InputError(f"{path}: its method is in the module {module}. If you trust that, add: --import {module}")

        with as_damage(path):
            describer = DESCRIBER.loaded(content["features"], "features", sizes)
            predictor = _annotator(stored, describer) if module else PREDICTOR.loaded(stored, "predictor", sizes)
            calibration = CALIBRATION.loaded(content["calibration"], "calibration", sizes)
            if lacking := set(predictor.model.feature_names) - set(describer.feature_names):
                raise ValueError(f"nothing makes the feature {lacking.pop()}")
            if predictor.gives_probabilities == (calibration is not None):
                raise ValueError("its scores are calibrated twice, or not at all")
        return cls(header.method, header.words, header.quality, describer, predictor, calibration, str(path), sizes)


def _stored_annotator(predictor: Any) -> dict[str, Any]:
    """A user's own class has no id but its name."""
    annotator = predictor.model.annotator
    settings = {entry.name: getattr(annotator, entry.name) for entry in fields(annotator) if entry.name != "protocol"}
    class_path = f"{type(annotator).__module__}.{type(annotator).__name__}"
    return {"id": "annotator", "class": class_path, "settings": [settings], "state": annotator.state}


def _annotator(stored: dict[str, Any], describer: Describer) -> Predictor:
    module, _, name = stored["class"].rpartition(".")
    if not issubclass(kind := getattr(sys.modules[module], name), Annotator):
        raise ValueError(f"{stored['class']} is not a subclass of tagmetric.Annotator")
    annotator = built(kind, {"protocol": "single", **stored["settings"][0]}).with_state(stored["state"])
    return AnnotatorPredictor.of(annotator, describer.feature_names)
