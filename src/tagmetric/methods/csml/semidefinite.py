"""The printed objective over a working set of a few cuts, which is a semidefinite programme.

    primal:  min <C, A> + xi     with <psi_t, A> + xi >= loss_t,  A >= 0,  xi >= 0
    dual:    max alpha . loss    with Z = C - sum_t alpha_t psi_t >= 0,  alpha >= 0,  sum(alpha) <= 1

With T cuts there is an optimal A of rank at most sqrt(2 T). So A is sought within a few directions, and the
eigenvectors that keep Z from being positive semi-definite join them until there are none.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

_NEW_DIRECTIONS = 8  # a pass
_MAX_PASSES, _MAX_NEWTON_STEPS = 100, 60
_TOWARDS_BOUNDARY = 0.95  # the share of the way that a step may go


class Optimum(NamedTuple):
    matrix: np.ndarray  # A
    alphas: np.ndarray
    lower_bound: float
    directions: np.ndarray  # orthonormal columns, from which to start the next, similar programme
    is_solved: bool


def solve_low_rank(
    cost: np.ndarray, psis: np.ndarray, losses: np.ndarray, directions: np.ndarray, tolerance: float
) -> Optimum:
    """`cost` is C, and positive definite. `psis` is (cuts, size, size). `directions` may have no column."""
    alphas = np.eye(len(losses))[-1]  # the newest cut asks for the first new directions
    _, wanted = _most_violating(cost, psis, alphas)
    for _ in range(_MAX_PASSES):
        directions = linalg.qr(np.hstack([directions, wanted]), mode="economic")[0]
        small_cost, small_psis = _within(directions, cost[None])[0], _within(directions, psis)
        small, alphas = interior_point(small_cost, small_psis, losses, tolerance / 100)  # tight, for a clear rank
        slack = (losses - _flat(small_psis) @ small.ravel()).max(initial=0)
        objective = np.vdot(small_cost, small) + slack

        # Shrunk by the largest eigenvalue, the alphas are feasible in all directions.
        largest, wanted = _most_violating(cost, psis, alphas)
        lower_bound = float(alphas @ losses / max(largest, 1))
        if is_solved := bool(objective - lower_bound <= tolerance):
            break
    weights, axes = np.linalg.eigh(small)
    in_use = axes[:, weights > 1e-4 * weights[-1]][:, -_most_needed(len(losses)) :]
    return Optimum(directions @ small @ directions.T, alphas, lower_bound, directions @ in_use, is_solved)


def _most_needed(cut_count: int) -> int:
    return int(np.sqrt(2 * cut_count)) + _NEW_DIRECTIONS


def _flat(matrices: np.ndarray) -> np.ndarray:
    return matrices.reshape(len(matrices), -1)


def _combined(alphas: np.ndarray, psis: np.ndarray) -> np.ndarray:
    """sum_t alpha_t psi_t"""
    return (alphas @ _flat(psis)).reshape(psis.shape[1:])


def _checked(*result: Any) -> np.ndarray:
    """What a LAPACK routine returns first. At these sizes, SciPy's wrappers cost more than the work."""
    if result[-1]:
        raise np.linalg.LinAlgError
    return result[0]


def _within(directions: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """P^T M P for each matrix M"""
    count, size, _ = matrices.shape
    return directions.T @ (matrices.reshape(-1, size) @ directions).reshape(count, size, -1)


def _most_violating(cost: np.ndarray, psis: np.ndarray, alphas: np.ndarray) -> tuple[float, np.ndarray]:
    """The largest eigenvalue of sum_t alpha_t psi_t relative to C, and the leading eigenvectors. Above 1, Z fails."""
    leading = max(len(cost) - _NEW_DIRECTIONS, 0), len(cost) - 1
    values, vectors = linalg.eigh(_combined(alphas, psis), cost, subset_by_index=leading, check_finite=False)
    return float(values[-1]), vectors


class _Point(NamedTuple):
    """One side's variables, or a step in them: a matrix >= 0, and numbers >= 0.

    The primal has A, each cut's surplus, and xi. The dual has their partners: Z, the alphas, and 1 - sum(alpha).
    """

    matrix: np.ndarray
    numbers: np.ndarray

    def moved(self, step: "_Point", share: float) -> "_Point":
        """By the whole step, or by a share of the way to the boundary if that is less."""
        lowest = _checked(*lapack.dsygv(step.matrix, self.matrix, jobz="N"))[0]
        steepest = -min(lowest, (step.numbers / self.numbers).min())
        length = share / max(steepest, share)
        return _Point(self.matrix + length * step.matrix, self.numbers + length * step.numbers)

    def dot(self, other: "_Point") -> float:
        return float(np.vdot(self.matrix, other.matrix) + self.numbers @ other.numbers)


def interior_point(
    cost: np.ndarray, psis: np.ndarray, losses: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """A and the alphas, by Mehrotra's predictor and corrector from a feasible start."""
    primal, dual = _feasible_start(cost, psis, losses)
    # Near the optimum, rounding can make a matrix singular. The caller judges the last point by its own gap.
    with suppress(np.linalg.LinAlgError):
        for _ in range(_MAX_NEWTON_STEPS):
            if primal.dot(dual) <= tolerance:
                break
            primal, dual = _improved(_Newton(psis, losses, primal, dual), primal, dual)
    return primal.matrix, dual.numbers[:-1]


def _improved(newton: "_Newton", primal: _Point, dual: _Point) -> tuple[_Point, _Point]:
    """A trial step straight for the optimum tells how far to lower the barrier's weight mu, and what to correct."""
    primal_step, dual_step = newton.steps(_Point(0 * primal.matrix, 0 * primal.numbers))
    gap, trial_gap = primal.dot(dual), primal.moved(primal_step, 1).dot(dual.moved(dual_step, 1))
    mu = max(trial_gap / gap, 0.1) ** 2 * gap / (len(primal.matrix) + len(primal.numbers))

    matrix_target = mu * np.eye(len(primal.matrix)) - primal_step.matrix @ dual_step.matrix
    number_targets = mu - primal_step.numbers * dual_step.numbers
    primal_step, dual_step = newton.steps(_Point(matrix_target, number_targets))
    return primal.moved(primal_step, _TOWARDS_BOUNDARY), dual.moved(dual_step, _TOWARDS_BOUNDARY)


def _feasible_start(cost: np.ndarray, psis: np.ndarray, losses: np.ndarray) -> tuple[_Point, _Point]:
    largest = linalg.eigh(psis.sum(axis=0), cost, eigvals_only=True)[-1]
    alphas = np.full(len(losses), 0.5 / max(largest, len(losses)))
    dual = _Point(cost - _combined(alphas, psis), np.append(alphas, 1 - alphas.sum()))
    matrix = np.linalg.inv(dual.matrix) / len(cost)
    shortfalls = losses - _flat(psis) @ matrix.ravel()
    xi = shortfalls.max(initial=0) + 1
    return _Point(matrix, np.append(xi - shortfalls, xi)), dual


class _Newton:
    """The linearised conditions of the central path (Helmberg et al. 1996). They reduce to a system in the alphas."""

    def __init__(self, psis: np.ndarray, losses: np.ndarray, primal: _Point, dual: _Point) -> None:
        self._psis, self._losses, self._primal, self._dual = psis, losses, primal, dual
        self._inverse, self._ratios = np.linalg.inv(dual.matrix), primal.numbers / dual.numbers
        sandwiches = primal.matrix @ psis @ self._inverse
        schur = _flat(psis) @ _flat(sandwiches).T + np.diag(self._ratios[:-1]) + self._ratios[-1]
        schur.flat[:: len(schur) + 1] *= 1 + 1e-13  # as a cut may be there twice
        self._factors = _checked(*lapack.dpotrf(schur))

    def steps(self, target: _Point) -> tuple[_Point, _Point]:
        """Towards A Z = target.matrix, and each number times its partner = target.numbers."""
        wanted_matrix, wanted_numbers = target.matrix @ self._inverse, target.numbers / self._dual.numbers
        unmet = self._losses - _flat(self._psis) @ wanted_matrix.ravel() - wanted_numbers[-1] + wanted_numbers[:-1]
        alphas = _checked(*lapack.dpotrs(self._factors, unmet))
        dual = _Point(-_combined(alphas, self._psis), np.append(alphas, -alphas.sum()))

        matrix = wanted_matrix - self._primal.matrix - self._primal.matrix @ dual.matrix @ self._inverse
        numbers = wanted_numbers - self._primal.numbers - self._ratios * dual.numbers
        return _Point((matrix + matrix.T) / 2, numbers), dual
