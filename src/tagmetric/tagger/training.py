"""Training a model on a collection, with a cross-validation of its quality, or on words alone."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tagmetric._utils.cache import Cache
from tagmetric._utils.errors import InputError, prefix_errors
from tagmetric._utils.files import PathLike, atomic, check_writable
from tagmetric._utils.work import progress
from tagmetric.config.loading import validate_config
from tagmetric.config.methods import Config, Method
from tagmetric.config.recipe import Recipe
from tagmetric.data.collection import Collection, hash_order
from tagmetric.data.image_digest import image_digest
from tagmetric.data.photos import format_count, photos_in, report_problems, report_skipped
from tagmetric.data.readers.table import collection_of_keywords, read_unsplit
from tagmetric.data.split import FoldSettings, assign_folds, validation_folds
from tagmetric.decisions.calibration import Calibration
from tagmetric.decisions.rule import Decision
from tagmetric.features.backbone import is_installed
from tagmetric.features.catalogue import FROM_IMAGES
from tagmetric.features.extractor import FeatureExtractor
from tagmetric.features.matrices import FeatureSet
from tagmetric.features.prompts import word_vectors
from tagmetric.methods.estimator import Estimator
from tagmetric.methods.model import Model
from tagmetric.methods.predictor import Predictor
from tagmetric.methods.selection import Validation
from tagmetric.methods.text.zero_shot import ZeroShot
from tagmetric.tagger.corrections import (
    Correction,
    as_labels,
    corrected,
    new_words,
    photos_of,
    read_corrections,
    with_photos,
    with_words,
)
from tagmetric.tagger.keywords.reading import read_keywords
from tagmetric.tagger.model import Tagger
from tagmetric.tagger.pages import check_page, write_training_report
from tagmetric.tagger.quality import HeldOutPhotos, held_out_quality
from tagmetric.tagger.storage.model_file import read_header
from tagmetric.tagger.storage.training_scores import TrainingScores

log = logging.getLogger(__name__)

_FOLDS, _FOLDS_OF_MANY, _MANY = 5, 3, 2500  # of the cross-validation; each is a whole fit
_MOST_UNLABELLED = 1000  # photos that a model without labels looks at
_MOST_ANCHORS = 100  # of those, that hold it to the text beside corrections. More would drown these
_DISTANCE_SAMPLE, _DISTANCE_QUANTILE = 480, 0.95  # of the limit beyond which a photo is unlike the training photos


def train_model(
    photos: Path,
    labels: PathLike | None,
    path: Path,
    keywords: bool,
    descriptions: Mapping[str, str],
    corrections: Sequence[Path],
    method: str | None,
    report: Path | None,
    table_options: Mapping[str, Any],
    config: Config,
) -> Tagger:
    """As `tagmetric.train`. A table option that is None takes its value from the config."""
    has_labels = keywords or labels is not None
    if keywords and labels is not None:
        raise InputError("give --labels or --keywords, not both: --keywords reads the labels from the photos")
    if not has_labels and not descriptions:
        beside = ". Corrections go beside the labels or words that the model was trained on" if corrections else ""
        raise InputError(f"give --labels, --keywords or --words{beside}")
    if not has_labels and (report or table_options["exclude"]):
        raise InputError(f"{'a report' if report else '--exclude'} needs labels. Add --labels or --keywords")
    _check_outputs(path, report)
    default = ("with_pytorch" if is_installed() else "without_pytorch") if has_labels else "without_labels"
    with Cache() as cache:
        training = _Training(config, method or config["train"][default], descriptions, cache)
        defaults = config["table_defaults"]
        options = {key: defaults[key] if value is None else value for key, value in table_options.items()}
        marks = read_corrections(corrections, photos, cache, options["exclude"]) if corrections else []
        if has_labels:
            options |= {"max_words": defaults["max_words"], "skip_broken": defaults["skip_broken"], "cache": cache}
            collection = _read_collection(photos, labels, options | {"keeps_unused_words": training.reads_words})
            tagger, held_out = training.with_labels(collection, marks, str(labels or photos))
        else:
            tagger = training.without_labels(photos_in([photos]), marks)
        tagger = _keeping_corrections(tagger, marks, cache)
        with atomic(path, among_runs=True) as partial:
            tagger.save(partial)
        if report:
            write_training_report(report, tagger, held_out, marks, cache)
    return tagger


def _check_outputs(model: Path, report: Path | None) -> None:
    if model.exists():
        try:
            read_header(model)
        except InputError as error:
            raise InputError(f"{model}: it exists and is no tagmetric model, so it is not replaced") from error
    check_writable(model)
    if report:
        if report.suffix.lower() != ".html" or report.resolve() == model.resolve():
            raise InputError(f"{report}: the report needs a name of its own that ends in .html")
        check_page(report)


def _read_collection(folder: Path, labels: PathLike | None, options: Mapping[str, Any]) -> Collection:
    """Without `labels`, from the photos' keywords."""
    if labels is not None:
        return read_unsplit(folder, str(labels), **options)
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    by_photo, problems = read_keywords(photos_in([folder]))
    report_skipped(problems, "file")
    return collection_of_keywords(folder, by_photo, **options)


class _Training:
    def __init__(self, config: Config, name: str, descriptions: Mapping[str, str], cache: Cache) -> None:
        """A method that cannot be trained on photos, or stored, fails here, before any long work."""
        method = Method(validate_config(config | {"methods": [name]}), name)
        if ready := [family for family in method.families if family not in [*FROM_IMAGES, *config["backbones"]]]:
            raise InputError(f"{name} needs a benchmark's ready-made {ready[0]}, so it cannot be trained on photos")
        self.name, self.recipe, self.descriptions, self.cache = name, Recipe(**method.recipe), descriptions, cache
        if not issubclass(self.recipe.method_class, Estimator):
            raise InputError(
                f"{name}: a {self.recipe.method_class.__name__} cannot be stored without a pickle. "
                "Put it in a pipeline with tagmetric.ImageFeatures instead"
            )
        self.recipe.estimator()
        self.extractor = FeatureExtractor.of(method.families_with_regions, config).with_cache(cache)
        self.folds = FoldSettings(**config["validation"])
        # The methods that read their words are also those that learn from unknown labels.
        self.prompts, self.reads_words = config["prompts"], method.spec.reads_words
        if descriptions and not self.reads_words:
            raise InputError(f"{name} does not read its words. Leave out --words, or take text_ridge+siglip2_base")

    def with_labels(
        self, labelled: Collection, corrections: Sequence[Correction], origin: str
    ) -> tuple[Tagger, HeldOutPhotos]:
        """Cross-validation gives each training photo held-out scores, and the thresholds. Test photos only score."""
        collection = self._extended(labelled, corrections).canonical()
        added = np.flatnonzero(~np.isin(collection.words, labelled.words)).tolist()
        training = collection.take(~collection.is_test)
        with prefix_errors(origin):  # too few photos or groups should be said before any long work
            validation_folds(collection, self.folds)
            trials = self._trials(training)
            if not trials and not collection.is_test.any():
                raise InputError("no photo can be held out: there must be three groups of photos that are not alike")
        recipe = self._recipe(collection.words.tolist())

        assert collection.paths is not None
        log.info("extracting features of %d photos with %d words", len(collection.ids), len(collection.words))
        paths, count = collection.paths.tolist(), len(training.ids)
        extractor, features = self.extractor.fit_extract(paths[:count], paths)

        log.info("fitting %s to %d photos, and to %d folds of them", self.name, count, len(trials))
        model = self._fit(recipe, collection, added, extractor, features)
        tested = {
            fold: self._test(self._fit(recipe, trial, added, extractor, features), trial, features)
            for fold, trial in enumerate(progress(trials, "cross-validating"))
        }
        if collection.is_test.any():
            tested[-1] = self._test(model, collection, features)
        rows, confidences, rankings = map(np.concatenate, zip(*tested.values(), strict=True))
        folds = np.repeat(list(tested), [len(own_rows) for own_rows, _, _ in tested.values()])
        # The cells that someone chose to correct are no fair sample, so photos with no other label judge nothing.
        is_fair = np.isin(collection.ids[rows], labelled.ids)
        if not is_fair.any():
            raise InputError(f"{origin}: none of its photos can be held out, as too many share a group or are alike")
        held_out = HeldOutPhotos(collection.take(rows), confidences, rankings, folds).take(is_fair)

        digests = [image_digest(self.cache, paths[row]) for row in rows[folds >= 0]]
        model = replace(
            model,
            quality=held_out_quality(held_out),
            usual_distance=_usual_distance(model.predictor.model, features[:count], training.split_units()),
            training_scores=TrainingScores.of(digests, confidences[folds >= 0], rankings[folds >= 0]),
        )
        return model, held_out

    def _extended(self, labelled: Collection, corrections: Sequence[Correction]) -> Collection:
        """With the corrections, and with the words and photos that the labels lack."""
        words = new_words(labelled.words.tolist(), self.descriptions, corrections)
        if words:
            log.info("new words, which are unknown wherever no correction names them: %s", ", ".join(words))
        collection = corrected(
            with_photos(with_words(labelled, words), corrections, self.cache), corrections, self.cache
        )
        if self.reads_words or collection.ignored is None:
            return collection
        is_labelled = np.isin(collection.ids, labelled.ids)
        is_usable = is_labelled | ~collection.ignored.any(axis=1)
        instead = f"{self.name} cannot learn from labels that are unknown, as text_ridge+siglip2_base can. It"
        if unknown := collection.ignored[is_labelled & ~collection.is_test].sum():
            log.warning("%s takes %s for a no.", instead, format_count(unknown, "unknown label"))
        if left_out := (~is_usable).sum():
            log.warning("%s leaves out %s with nothing but corrections.", instead, format_count(left_out, "photo"))
        return collection.take(is_usable)

    def without_labels(self, photos: Sequence[Path], corrections: Sequence[Correction]) -> Tagger:
        if not issubclass(self.recipe.method_class, ZeroShot):
            raise InputError(f"{self.name} needs labels. Add --labels, or take a method such as zero_shot+siglip2_base")
        words = sorted(new_words([], self.descriptions, corrections))
        method = self._recipe(words).estimator()
        assert isinstance(method, ZeroShot)
        sample = [photos[row] for row in hash_order(photo.name for photo in photos)[:_MOST_UNLABELLED]]
        extractor = self.extractor.pin_revision()
        log.info("extracting features of %d photos", len(sample))
        with progress(None, "extracting features", total=len(sample)) as bar:
            usable, features, problems = extractor.extract(sample, bar.update)
        report_problems(problems, sample)
        assert features is not None
        model: Model
        model = from_text = method._model(features)
        if corrections:
            shown = {image_digest(self.cache, photo): photo for photo in usable[:_MOST_ANCHORS]} | photos_of(
                corrections
            )
            is_yes, is_marked = as_labels(corrections, list(shown), words)
            model = from_text.corrected(extractor.extract_all(list(shown.values())), is_yes, ~is_marked)
        predictor = Predictor(model, Decision(), np.arange(len(words)))
        return Tagger(self.name, words, {"photos": 0}, extractor, predictor, None, is_calibrated=False)

    def _recipe(self, words: list[str]) -> Recipe:
        if not self.reads_words:
            return self.recipe
        vectors = word_vectors(self.extractor.pin_revision().text_vectors, words, self.descriptions, self.prompts)
        return self.recipe.with_word_vectors(vectors)

    def _trials(self, training: Collection) -> list[Collection]:
        """The splits of the cross-validation, without any that leaves too few photos or groups to tune on."""
        count = _FOLDS if len(training.ids) <= _MANY else _FOLDS_OF_MANY
        folds, trials = assign_folds(training.split_units(), count, self.folds.seed), []
        for fold in np.unique(folds):
            with suppress(InputError):
                validation_folds(trial := replace(training, is_test=folds == fold), self.folds)
                trials.append(trial)
        return trials

    def _fit(
        self,
        recipe: Recipe,
        collection: Collection,
        added: list[int],
        extractor: FeatureExtractor,
        features: FeatureSet,
    ) -> Tagger:
        rows, folds = np.flatnonzero(~collection.is_test), validation_folds(collection, self.folds)
        features = features[rows]
        ignored = collection.ignored[rows] if self.reads_words and collection.ignored is not None else None
        validation = Validation(features, collection.labels[rows], folds, ignored=ignored, new_words=added)
        predictor, _, held_out = recipe.fit(features, validation, "single")
        calibration = None if predictor.gives_probabilities else Calibration.learned(held_out())
        extractor = extractor.only([name for name in features.names if name in predictor.model.feature_names])
        return Tagger(self.name, collection.words.tolist(), {}, extractor, predictor, calibration)

    @staticmethod
    def _test(model: Tagger, collection: Collection, features: FeatureSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.flatnonzero(collection.is_test)
        return rows, *model.confidences_and_rankings(features[rows])


def _keeping_corrections(model: Tagger, corrections: Sequence[Correction], cache: Cache) -> Tagger:
    """What the owner said of a photo holds for that photo, whatever the model has made of it."""
    if not corrections:
        return model
    digests = {photo: digest for digest, photo in photos_of(corrections).items()}
    predictions, problems = model.predict_photos(digests, cache, lambda _: None)
    report_problems(problems, list(digests))
    found = [digests[prediction.path] for prediction in predictions]
    is_yes, is_marked = as_labels(corrections, found, model.words)
    confidences = np.where(is_marked, is_yes, [prediction.confidences for prediction in predictions])
    rankings = np.array([prediction.ranking for prediction in predictions])
    places = np.take_along_axis(np.where(is_yes, -1, is_marked), rankings, axis=1).argsort(axis=1, kind="stable")
    scores = TrainingScores.of(found, confidences, np.take_along_axis(rankings, places, axis=1))
    return replace(model, training_scores=scores and scores.over(model.training_scores))


def _usual_distance(model: Model, training: FeatureSet, groups: np.ndarray) -> float | None:
    """A high quantile of the training photos' distances to their nearest neighbour in another group."""
    if not model.keeps_training_images:
        return None
    distances = model.image_distances(training[:_DISTANCE_SAMPLE])
    distances[groups[:_DISTANCE_SAMPLE, None] == groups[: distances.shape[1]]] = np.inf
    return float(np.quantile(distances.min(axis=1), _DISTANCE_QUANTILE))
