"""From images to a method's features, in memory. The study runs the same families as jobs."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from tagmetric._utils.arguments import instantiate
from tagmetric._utils.cache import Cache, Key, digest
from tagmetric._utils.errors import InputError
from tagmetric._utils.work import blocks, limit_threads, progress, return_freed_memory, thread_count
from tagmetric.data.image_digest import image_digest
from tagmetric.data.images import DECODER_VERSION, ImageError, ImageLike, pixels_of
from tagmetric.features import catalogue
from tagmetric.features.catalogue import EMBEDDING, KINDS, extracted_from, family_settings, feature_names
from tagmetric.features.embedding import Embedding, embed, fit_embedding
from tagmetric.features.family import NO_POINTS, PICTURES_AT_ONCE, Family, Picture, as_matrices, compact, family
from tagmetric.features.harris import Harris
from tagmetric.features.matrices import FeatureSet, Matrices, Matrix, stack

_PART = 1024  # images whose features are held before the embedding reduces them
_EMBEDDED = extracted_from("embedding")


class FamilyExtractor(NamedTuple):
    """A family, with the image size and the keypoints that it works on."""

    kind: str  # one of `catalogue.FAMILY_CLASSES`
    family: Family
    max_side: int
    harris: Harris | None
    learned: Mapping[str, Any] = {}

    @classmethod
    def of(cls, kind: str, settings: Mapping[str, Any], max_side: int, harris: Mapping[str, Any]) -> Self:
        keypoints = instantiate(Harris, harris) if kind in catalogue.WITH_KEYPOINTS else None
        return cls(kind, family(kind, settings), max_side, keypoints)

    def picture(self, image: ImageLike, seen: dict[Any, np.ndarray]) -> Picture:
        """`seen` keeps the image's pixels and keypoints for the next family."""
        if self.max_side not in seen:
            seen[self.max_side] = pixels_of(image, self.max_side)
        pixels = seen[self.max_side]
        if self.harris is None:
            return Picture(pixels, NO_POINTS)
        if self.harris not in seen:
            seen[self.harris] = self.harris.points(pixels)
        return Picture(pixels, seen[self.harris])

    @property
    def settings(self) -> list[Any]:
        versions = [DECODER_VERSION, self.family.version, self.harris and self.harris.version]
        return [self.kind, versions, asdict(self.family), self.max_side, self.harris and asdict(self.harris)]

    def learn(self, images: Sequence[ImageLike]) -> dict[str, Any]:
        limit_threads()
        with threadpool_limits(1):  # threaded sums change their order, and so the codebooks
            return self.family.fit(lambda number: self.picture(images[number], {}), len(images))

    def describe(self, image: ImageLike, seen: dict[Any, np.ndarray]) -> dict[str, Any]:
        return compact(self.family.describe(self.picture(image, seen), self.learned))


class Extracted(NamedTuple):
    images: list[Any]  # those that could be read
    features: FeatureSet | None  # of those, if there are any
    problems: list[str]  # why the others could not


@dataclass
class _Row:
    """One image on its way through the families."""

    features: dict[str, Any] = field(default_factory=dict)
    waiting: dict[str, tuple[Key, Picture]] = field(default_factory=dict)  # by the backbone that it waits for
    problem: str | None = None  # why it cannot be read


@dataclass(frozen=True)
class FeatureExtractor:
    families: dict[str, FamilyExtractor]  # by the name of the family
    feature_names: list[str]
    embedding: Mapping[str, Any] | None = None  # the reduction of the colour SIFTs, once it is learned
    cache: Cache | None = None  # with one, images must be paths
    embedding_settings: Embedding = field(default_factory=Embedding)

    @classmethod
    def of(cls, family_names: Sequence[str], config: Mapping[str, Any]) -> Self:
        """The settings are those under the config's keys `features` and `backbones`."""
        harris, embedding = (config["features"].get(key, {}) for key in ("harris", "embedding"))
        extracted = dict.fromkeys(map(extracted_from, family_names))
        families = {name: FamilyExtractor.of(**family_settings(config, name), harris=harris) for name in extracted}
        names = dict.fromkeys(name for wanted in family_names for name in feature_names(wanted))
        return cls(families, list(names), embedding_settings=instantiate(Embedding, embedding))

    def fit_extract(self, training: Sequence[ImageLike], images: Sequence[ImageLike]) -> tuple[Self, FeatureSet]:
        """Learn from `training`, which is in random order, and describe `images`, which start as `training` does."""
        pinned, families, embedding = self.pin_revision(), {}, self.embedding_settings
        # A backbone that cannot be loaded fails here, before any long work.
        pinned._run_backbones([pinned._start(pinned._names(backbones=True), training[0])])
        for name, extractor in pinned.families.items():
            learned = self._remember(extractor.settings, training, partial(extractor.learn, training))
            families[name] = extractor._replace(learned=learned)
        fitted = replace(self, families=families)
        with progress(None, "extracting features", total=len(images)) as bar:
            sample_size = min(embedding.samples, len(training))
            sample = fitted._matrices(images[:sample_size], bar.update)
            if EMBEDDING in self.feature_names:
                histograms = {name: sample[name] for name in feature_names(_EMBEDDED)}
                learn = partial(fit_embedding, histograms, embedding.dimension, embedding.whitening)
                settings = [asdict(embedding), embedding.version, fitted._identities[_EMBEDDED]]
                with threadpool_limits(1):
                    learned = self._remember(settings, training, learn)
                fitted = replace(fitted, embedding=learned)
            return fitted, _concatenate([fitted._select(sample), *fitted._in_parts(images[sample_size:], bar.update)])

    def extract_all(self, images: Sequence[ImageLike]) -> FeatureSet:
        """An image that cannot be read is an error."""
        with progress(None, "extracting features", total=len(images)) as bar:
            return _concatenate(self._in_parts(images, bar.update))

    def extract(self, images: Sequence[ImageLike], advance: Callable[[int], Any]) -> Extracted:
        """An image that cannot be read is skipped."""
        extracted, problems = self._extract(images, advance)
        usable = [image for image, problem in zip(images, problems, strict=True) if not problem]
        return Extracted(usable, self._select(extracted) if usable else None, list(filter(None, problems)))

    def with_cache(self, cache: Cache) -> Self:
        return replace(self, cache=cache)

    def pin_revision(self) -> Self:
        """A copy with each backbone at the revision that this machine has, or downloads now."""
        families = dict(self.families)
        for name in self._names(backbones=True):
            families[name] = families[name]._replace(family=self._backbone(name).with_revision)
        return replace(self, families=families)

    def text_feature(self) -> str:
        """The backbone that reads text too."""
        if not (names := [name for name in self._names(backbones=True) if self._backbone(name).reads_text]):
            raise InputError("its features know no text. That takes a method such as text_ridge+siglip2_base")
        return names[0]

    def text_vectors(self, texts: list[str]) -> np.ndarray:
        name = self.text_feature()

        def read(text: str) -> dict[str, np.ndarray]:
            return {"vector": self._backbone(name).text_vectors([text])[0]}

        # Each is remembered alone, so that a new word costs no other its vector.
        texts_read = progress(texts, "reading words")
        entries = [self._remember([self._identities[name], text], [], partial(read, text)) for text in texts_read]
        return np.array([entry["vector"] for entry in entries])

    def only(self, names: list[str]) -> Self:
        """A copy without the families, and what they learned, that these features do not need."""
        kept = {name for name, extractor in self.families.items() if set(extractor.family.widths) & set(names)}
        kept |= {_EMBEDDED} if EMBEDDING in names else set()
        families = {name: extractor for name, extractor in self.families.items() if name in kept}
        embedding = self.embedding if EMBEDDING in names else None
        return replace(self, families=families, feature_names=names, embedding=embedding)

    def _select(self, extracted: Matrices) -> FeatureSet:
        if self.embedding is not None:
            with threadpool_limits(1):
                extracted = {**extracted, EMBEDDING: embed(extracted, self.embedding)}
        return FeatureSet({name: extracted[name] for name in self.feature_names}, KINDS)

    def _in_parts(self, images: Sequence[ImageLike], advance: Callable[[int], Any]) -> list[FeatureSet]:
        """The histograms that only the embedding reads are never all held."""
        return [self._select(self._matrices(images[part], advance)) for part in blocks(len(images), _PART)]

    def _matrices(self, images: Sequence[ImageLike], advance: Callable[[int], Any]) -> dict[str, Matrix]:
        extracted, problems = self._extract(images, advance)
        if problem := next(filter(None, problems), None):
            raise InputError(problem)
        return extracted

    def _extract(
        self, images: Sequence[ImageLike], advance: Callable[[int], Any]
    ) -> tuple[dict[str, Matrix], list[str | None]]:
        """Images share the threads, except in a backbone, which has threads of its own or a GPU."""
        start = partial(self._start, list(self.families))
        parts = [images[part] for part in blocks(len(images), PICTURES_AT_ONCE)]
        rows: list[_Row] = []
        decoded_ahead = None
        limit_threads()
        with ThreadPoolExecutor(thread_count()) as pool, threadpool_limits(1, "blas"):
            for part, following in pairwise([*parts, []]):
                started = list(decoded_ahead or pool.map(start, part))
                waits_for_gpu = any(self._backbone(name).is_on_gpu for row in started for name in row.waiting)
                decoded_ahead = pool.map(start, following) if waits_for_gpu else None
                self._run_backbones(started)
                rows += started
                advance(len(started))
        return as_matrices([row.features for row in rows if not row.problem]), [row.problem for row in rows]

    def _start(self, names: list[str], image: ImageLike) -> _Row:
        """All that one image can do alone: the hand-crafted features, and a backbone's if the cache has them."""
        row, seen = _Row(), dict[Any, np.ndarray]()
        try:
            for name in names:
                extractor, identity = self.families[name], self._identities[name]
                if extractor.kind not in catalogue.BACKBONE_KINDS:
                    row.features |= self._remember(identity, [image], partial(extractor.describe, image, seen))
                    continue
                key = self._key(identity, [image])
                if known := self.cache and self.cache.get(key):
                    row.features |= known
                else:
                    row.waiting[name] = key, extractor.picture(image, seen)
        except ImageError as error:
            return _Row(problem=str(error))
        return row

    def _run_backbones(self, rows: list[_Row]) -> None:
        for name in dict.fromkeys(name for row in rows for name in row.waiting):
            waiting = [row for row in rows if name in row.waiting]
            keys, pictures = zip(*(row.waiting.pop(name) for row in waiting), strict=True)
            for row, key, features in zip(waiting, keys, self._backbone(name).describe_all(pictures), strict=True):
                row.features |= features
                if self.cache:
                    self.cache.put(key, features)

    def _remember(self, settings: Any, images: Sequence[Any], compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        return self.cache.remember(self._key(settings, images), compute) if self.cache else compute()

    def _key(self, settings: Any, images: Sequence[Any]) -> Key:
        # Sorted, because names decide the order, and renamed photos should keep their codebooks.
        return [settings, sorted(image_digest(self.cache, image) for image in images)] if self.cache else []

    @cached_property
    def _identities(self) -> dict[str, str]:
        """For each family, a digest of all that decides its features."""
        return {
            name: digest({"settings": extractor.settings, "learned": extractor.learned}) if self.cache else name
            for name, extractor in self.families.items()
        }

    def _names(self, backbones: bool) -> list[str]:
        return [name for name, one in self.families.items() if (one.kind in catalogue.BACKBONE_KINDS) == backbones]

    def _backbone(self, name: str) -> Any:
        return self.families[name].family


def _concatenate(parts: list[FeatureSet]) -> FeatureSet:
    """Join the parts' rows. It empties the parts as it goes, to save memory."""
    joined = {}
    for name in parts[0].names:
        joined[name] = stack([part.matrices.pop(name) for part in parts])
        return_freed_memory()
    return FeatureSet(joined, KINDS)
