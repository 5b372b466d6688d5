"""Upright SIFT (Lowe 2004) at any points, in any number of channels.

A descriptor is 4 x 4 cells of 8 orientations, as [cell row, cell column, orientation]. Orientation 0 is a
gradient towards +x, and orientation 2 one towards +y (down). Votes are shared linearly between neighbouring
cells and orientations, under a Gaussian window of half the patch's width.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from tagmetric.arguments import NON_NEGATIVE, Limit
from tagmetric.features.bag_of_words import BagOfWords
from tagmetric.features.scale_space import CELL, levels
from tagmetric.lanes import absolute, compiled, fma, full, load, maximum, minimum, store, total

LENGTH = 128
_SPAN = 5 * CELL  # votes reach half a cell beyond the patch
_STRIP = 8 * CELL  # the votes of one cell's width of pixels
_MARGIN = _SPAN // 2
_CLIP, _TINY = np.float32(0.2), np.float32(1e-20)


def _cell_weights() -> np.ndarray:
    """(4, 8): along one axis, each cell's share of the eight pixels that it reaches."""
    from_cell = (np.arange(2 * CELL) + 0.5) / CELL - 1
    from_centre = from_cell + np.arange(-1.5, 2)[:, None]
    return ((1 - np.abs(from_cell)) * np.exp(-(from_centre**2) / 8) / CELL).astype(np.float32)


_WEIGHTS = _cell_weights()
# An odd polynomial within 1e-4 of atan on [0, 1]
_ATAN = (np.array([0.9992150, -0.3211819, 0.1462766, -0.0389929]) * 4 / np.pi).astype(np.float32)
_ORIENTATIONS = np.arange(8, dtype=np.float32)


@dataclass(kw_only=True)
class Sift(BagOfWords):
    min_contrast: float = 20

    lengths: ClassVar[dict[str, int]] = {"Sift": LENGTH}
    _limits: ClassVar[Mapping[str, Limit]] = {"min_contrast": NON_NEGATIVE}

    def descriptors(self, pixels: np.ndarray, points: np.ndarray) -> dict[str, np.ndarray]:
        (described,) = sift(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), points, self.min_contrast)
        return {"Sift": np.sqrt(described, out=described)}  # k-means then measures Hellinger distance


def grey(pixels: np.ndarray) -> list[np.ndarray]:
    return [pixels]


def sift(
    image: np.ndarray,
    points: np.ndarray,
    min_contrast: float,
    channels: Callable[[np.ndarray], list[np.ndarray]] = grey,
) -> np.ndarray:
    """(channels, points, 128). `channels` derives the planes to describe from each resampled image.

    A descriptor has unit length, except that one whose gradients are weaker than `min_contrast` fades to 0.
    """
    out = np.empty((len(channels(image[:1, :1].astype(np.float32))), len(points), LENGTH), np.float32)
    for level, rows, centres in levels(image, points):
        for plane, descriptors in zip(channels(level), out, strict=True):
            _pool(plane, centres, rows, descriptors)
    _normalise(out, np.float32(min_contrast))
    return out


@compiled
def _pool(plane: np.ndarray, centres: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Sum the votes around each centre, first down the patch and then across it. Centres run from top to bottom.

    Only the last _SPAN lines of votes are kept, so they stay in the cache. Neighbours on a grid overlap, so a
    point reuses the columns that the one before has summed.
    """
    line = 8 * (plane.shape[1] + _SPAN)
    votes, bands = np.zeros((_SPAN, line), np.float32), np.empty((4, line), np.float32)
    scratch, starts = np.empty((2, plane.shape[1]), np.float32), np.empty(_SPAN, np.intp)
    last_left, last_top = 0, -_SPAN
    for point in range(len(rows)):
        left, top = centres[point, 0], centres[point, 1]
        if top != last_top:
            for y in range(max(last_top + _SPAN, top), top + _SPAN):
                _vote(plane, y - _MARGIN, scratch[0], scratch[1], votes[y % _SPAN])
            for y in range(_SPAN):
                starts[y] = (top + y) % _SPAN * line
        known = max(last_left + _SPAN - left, 0) if top == last_top and left >= last_left else 0
        last_left, last_top = left, top
        for x in range(left + known - known % CELL, left + _SPAN, CELL):
            upper = full(0, _STRIP)
            for row in range(5):  # a line lies in two rows of cells, and is read once for both
                lower = full(0, _STRIP)
                for y in range(CELL):
                    strip = load(votes, starts[row * CELL + y] + 8 * x, _STRIP)
                    upper = fma(strip, _WEIGHTS[max(row - 1, 0), CELL + y], upper)
                    lower = fma(strip, _WEIGHTS[min(row, 3), y], lower)
                if row:
                    store(bands, (row - 1) * line + 8 * x, upper)
                upper = lower
        for row in range(4):
            for column in range(4):
                cell, start = full(0, 8), row * line + 8 * (left + column * CELL)
                for x in range(2 * CELL):
                    cell = fma(load(bands, start + 8 * x, 8), _WEIGHTS[column, x], cell)
                store(out, rows[point] * LENGTH + (row * 4 + column) * 8, cell)


@compiled
def _vote(plane: np.ndarray, y: int, magnitude: np.ndarray, angle: np.ndarray, votes: np.ndarray) -> None:
    """Share the gradient of each pixel of one line between its two nearest orientations."""
    height, width = plane.shape
    if not 0 <= y < height:
        votes[:] = 0
        return
    above, here, below = plane[max(y - 1, 0)], plane[y], plane[min(y + 1, height - 1)]
    magnitude[0], magnitude[-1] = here[min(1, width - 1)] - here[0], here[-1] - here[max(width - 2, 0)]
    for x in range(width - 2):
        magnitude[x + 1] = here[x + 2] - here[x]
    for x in range(width):
        dx, dy = magnitude[x], below[x] - above[x]
        magnitude[x] = np.sqrt(dx * dx + dy * dy)
        # atan2 in eighths of a turn, in a form that vectorises
        tangent = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + _TINY)
        square = tangent * tangent
        turn = tangent * (_ATAN[0] + square * (_ATAN[1] + square * (_ATAN[2] + square * _ATAN[3])))
        turn = np.float32(2) - turn if abs(dy) > abs(dx) else turn
        turn = np.float32(4) - turn if dx < 0 else turn
        angle[x] = np.float32(8) - turn if dy < 0 else turn
    orientations = load(_ORIENTATIONS, 0, 8)
    for x in range(width):
        apart = absolute(orientations - angle[x])
        store(votes, 8 * (x + _MARGIN), maximum(absolute(apart - 4) - 3, 0) * magnitude[x])


@compiled
def _normalise(descriptors: np.ndarray, min_contrast: np.float32) -> None:
    for start in range(0, descriptors.size, LENGTH):
        descriptor = load(descriptors, start, LENGTH)
        contrast = np.sqrt(total(descriptor * descriptor))
        descriptor = minimum(descriptor, _CLIP * contrast)
        length = np.sqrt(total(descriptor * descriptor))
        store(descriptors, start, descriptor * (contrast / (max(contrast, min_contrast) * length + _TINY)))
