"""Compiled sums over the non-zero bins of each reference image, for a query in each lane.

References are the three arrays of a CSR matrix. `x` is (bins, lanes), and every result is (references, lanes).
Lanes never mix, so a query's distances do not depend on the queries beside it.
"""

from typing import Any

import numpy as np

from tagmetric.lanes import (
    REGISTER,
    absolute,
    compiled,
    empty_rows,
    exp2,
    fma,
    full,
    load,
    log2,
    maximum,
    read,
    spread,
    store,
    write,
)

LADDER = [0.1, 0.25, 0.4, 0.5, 0.6, 0.7, 0.9, 1.5]  # shapes whose powers are products of one another
_TINY = 1e-18


@compiled
def products(indptr: np.ndarray, bins: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """sum_d x_d y_d"""
    out = empty_rows((len(indptr) - 1,))
    for j in range(len(out)):
        sums = spread(0)
        for k in range(np.uint64(indptr[j]), np.uint64(indptr[j + 1])):
            sums = fma(read(x, bins[k]), y[k], sums)
        write(out, j, sums)
    return out


@compiled
def harmonic_means(indptr: np.ndarray, bins: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """sum_d 2 x_d y_d / (x_d + y_d)"""
    out = empty_rows((len(indptr) - 1,))
    for j in range(len(out)):
        sums = spread(0)
        for k in range(np.uint64(indptr[j]), np.uint64(indptr[j + 1])):
            value = read(x, bins[k])
            sums = fma(value / (value + y[k]), y[k], sums)
        write(out, j, sums * 2)
    return out


@compiled
def absolute_differences(indptr: np.ndarray, bins: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """sum_d |x_d - y_d| - |x_d|, which is 0 wherever y_d is."""
    out = empty_rows((len(indptr) - 1,))
    for j in range(len(out)):
        sums = spread(0)
        for k in range(np.uint64(indptr[j]), np.uint64(indptr[j + 1])):
            value = read(x, bins[k])
            sums += absolute(value - y[k]) - absolute(value)
        write(out, j, sums)
    return out


@compiled
def powered_differences(
    indptr: np.ndarray, bins: np.ndarray, y: np.ndarray, x: np.ndarray, shapes: np.ndarray
) -> np.ndarray:
    """sum_d |x_d - y_d|^p for every shape p up to 2, as (shapes, references, lanes).

    Starts from the distance to an empty reference, and corrects it at the reference's non-zero bins.
    One logarithm serves all shapes.
    """
    out = empty_rows((len(shapes), len(indptr) - 1))
    powers, to_empty = empty_rows((len(shapes), len(x))), empty_rows((len(shapes),))
    for s, shape in enumerate(shapes):
        sums = spread(0)
        for d in range(len(x)):
            value = absolute(read(x, d))
            power = exp2(log2(maximum(value, _TINY)) * shape) * (value > 0)
            write(powers, s * len(x) + d, power)
            sums += power
        write(to_empty, s, sums)

    logs = empty_rows((len(x),))
    for j in range(out.shape[1]):
        start, count = np.uint64(indptr[j]), np.uint64(indptr[j + 1] - indptr[j])
        for k in range(count):
            difference = absolute(read(x, bins[start + k]) - y[start + k])
            # Equal values get a logarithm so low that every power of it vanishes.
            write(logs, k, fma(difference == 0, -1e30, log2(maximum(difference, _TINY))))
        for s, shape in enumerate(shapes):
            sums = spread(0)
            for k in range(count):
                power = exp2(maximum(read(logs, k) * shape, -100))
                sums += power - read(powers, s * len(x) + bins[start + k])
            write(out, s * out.shape[1] + j, sums + read(to_empty, s))
    return out


@compiled
def ladder_differences(indptr: np.ndarray, bins: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """`powered_differences` for the shapes of LADDER, with one exponential for them all, a register at a time."""
    out, powers = empty_rows((8, len(indptr) - 1)), np.empty((len(x), 8, REGISTER), np.float32)
    gaps, roots = np.empty((len(x), REGISTER), np.float32), np.empty((len(x), REGISTER), np.float32)
    lanes = x.shape[1]
    for lane in range(0, lanes, REGISTER):
        for d in range(len(x)):
            gap = absolute(load(x, d * lanes + lane, REGISTER))
            for s, power in enumerate(_ladder(gap, exp2(log2(maximum(gap, _TINY)) * 0.05))):
                store(powers, (d * 8 + s) * REGISTER, power)
        to_empty = powers.sum(axis=0)
        for j in range(out.shape[1]):
            start, count = np.uint64(indptr[j]), np.uint64(indptr[j + 1] - indptr[j])
            # Three short loops, as one long chain of dependent steps would leave the core waiting.
            for k in range(count):
                gap = absolute(load(x, bins[start + k] * lanes + lane, REGISTER) - y[start + k])
                store(gaps, k * REGISTER, gap)
                store(roots, k * REGISTER, log2(maximum(gap, _TINY)))
            for k in range(count):
                store(roots, k * REGISTER, exp2(load(roots, k * REGISTER, REGISTER) * 0.05))
            a = b = c = e = f = g = h = i = full(0, REGISTER)
            for k in range(count):
                p = _ladder(load(gaps, k * REGISTER, REGISTER), load(roots, k * REGISTER, REGISTER))
                at = bins[start + k] * 8 * REGISTER
                a += p[0] - load(powers, at, REGISTER)
                b += p[1] - load(powers, at + REGISTER, REGISTER)
                c += p[2] - load(powers, at + 2 * REGISTER, REGISTER)
                e += p[3] - load(powers, at + 3 * REGISTER, REGISTER)
                f += p[4] - load(powers, at + 4 * REGISTER, REGISTER)
                g += p[5] - load(powers, at + 5 * REGISTER, REGISTER)
                h += p[6] - load(powers, at + 6 * REGISTER, REGISTER)
                i += p[7] - load(powers, at + 7 * REGISTER, REGISTER)
            for s, sums in enumerate((a, b, c, e, f, g, h, i)):
                store(out, (s * out.shape[1] + j) * lanes + lane, sums + load(to_empty, s * REGISTER, REGISTER))
    return out


@compiled
def _ladder(value: Any, twentieth: Any) -> tuple[Any, ...]:
    twentieth = twentieth * (value > 0)
    tenth = twentieth * twentieth
    fifth = tenth * tenth
    quarter, two_fifths = fifth * twentieth, fifth * fifth
    half = quarter * quarter
    return tenth, quarter, two_fifths, half, two_fifths * fifth, half * fifth, half * two_fifths, half * value
