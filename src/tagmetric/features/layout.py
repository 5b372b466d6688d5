"""Histograms over the cells of a grid laid on the image."""

import numpy as np

Grid = tuple[int, int]  # rows, columns
WHOLE, V3H1, V2H2 = (1, 1), (3, 1), (2, 2)


def cell_histograms(
    codes: np.ndarray, size: int, x: np.ndarray, y: np.ndarray, shape: tuple[int, ...], grid: Grid
) -> np.ndarray:
    """Count the codes, each below `size`, at positions (x, y) in each cell. Cells are joined row by row."""
    rows, columns = grid
    row = np.minimum((y * rows).astype(np.int32) // shape[0], rows - 1)
    column = np.minimum((x * columns).astype(np.int32) // shape[1], columns - 1)
    return np.bincount(((row * columns + column) * size + codes).ravel(), minlength=rows * columns * size)
