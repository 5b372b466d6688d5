"""The score file: a method's scores and words for a data set's test images."""

from dataclasses import dataclass

import numpy as np

from tagmetric.errors import InputError
from tagmetric.files import PathLike, load_arrays, save_arrays

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Scores:
    images: np.ndarray
    words: np.ndarray
    scores: np.ndarray  # (images, words) float32
    predicted: np.ndarray  # (images, words) bool

    def save(self, path: PathLike) -> None:
        save_arrays(path, vars(self) | {"format_version": np.array(FORMAT_VERSION)})

    @classmethod
    def load(cls, path: PathLike) -> "Scores":
        arrays = load_arrays(path)
        names = ("images", "words", "scores", "predicted")
        if missing := [name for name in (*names, "format_version") if name not in arrays]:
            raise InputError(f"{path}: not a score file, as it has no array named {missing[0]}")
        if (version := arrays["format_version"].tolist()) != FORMAT_VERSION:
            raise InputError(f"{path}: format version {version}, but this tagmetric reads {FORMAT_VERSION}")
        return cls(*(arrays[name] for name in names))
