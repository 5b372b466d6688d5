"""Line 4 of Algorithm 2: Eq. 17 subject to the working set, as printed and in its stabilised form.

Both are solved in the dual, whose variables are one multiplier alpha >= 0 a cut, with sum(alpha) <= c.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import cvxopt
import numpy as np
from scipy import linalg

from tagmetric.methods.csml.rankings import Cut
from tagmetric.methods.csml.semidefinite import solve_low_rank

_QUIET = {"show_progress": False}
_MAX_ALTERNATIONS = 200


class Solution(NamedTuple):
    metric: np.ndarray
    objective: float
    rank: int
    is_solved: bool = True


class WorkingSet(ABC):
    """Cuts stay valid when c or rho changes, so one working set warm-starts a whole path of fits."""

    def __init__(self, label_term: np.ndarray, patience: int) -> None:
        self.label_term, self._patience = label_term, patience
        largest_eigenvalue = float(np.linalg.eigvalsh(label_term)[-1])
        self.rho_unit = 1 / largest_eigenvalue if largest_eigenvalue > 1e-12 else 0.0
        self._buffer = np.empty((8, label_term.size))
        self._losses, self._idle, self._gram = np.empty(0), np.empty(0, int), np.empty((0, 0))

    def __len__(self) -> int:
        return len(self._losses)

    @abstractmethod
    def regulariser(self, metric: np.ndarray, rho: float) -> float:
        """The objective without c xi."""

    @abstractmethod
    def solve(self, c: float, rho: float, tolerance: float) -> Solution:
        """The optimum over the present cuts, to within `tolerance` of its objective."""

    @abstractmethod
    def without_rankings(self, rho: float) -> np.ndarray:
        """The metric for c = 0."""

    def add(self, cut: Cut) -> None:
        """Add a cut, and drop those whose multiplier has been 0 for `patience` solves."""
        kept = np.flatnonzero(self._idle < self._patience)
        for new, old in enumerate(kept):
            if new != old:
                self._buffer[new] = self._buffer[old]
        if len(kept) == len(self._buffer):
            self._buffer = np.concatenate([self._buffer, np.empty_like(self._buffer[:32])])
        self._buffer[len(kept)] = cut.psi.ravel()
        self._losses, self._idle = np.append(self._losses[kept], cut.loss), np.append(self._idle[kept], 0)
        self._gram = np.pad(self._gram[np.ix_(kept, kept)], (0, 1))
        self._gram[-1] = self._gram[:, -1] = self._cuts @ cut.psi.ravel()

    @property
    def _cuts(self) -> np.ndarray:
        return self._buffer[: len(self)]

    def _note_idle(self, shares: np.ndarray) -> None:
        self._idle = np.where(shares > 1e-4 * shares.max(), 0, self._idle + 1)


class Printed(WorkingSet):
    """min tr(A) + c xi - rho <A, M>. Its dual: max alpha . loss, with sum_t alpha_t psi_t <= I - rho M.

    Without any cut, as in the first round, it is unbounded above rho = 1 / lambda_max(M).
    """

    def __init__(self, label_term: np.ndarray, patience: int) -> None:
        super().__init__(label_term, patience)
        self._directions = np.empty((len(label_term), 0))

    def without_rankings(self, rho: float) -> np.ndarray:
        if not rho:
            return np.eye(len(self.label_term))
        # As printed, IV has A = 0 or no minimum. With the trace fixed, all of it goes to M's leading eigenvector.
        leading = np.linalg.eigh(self.label_term)[1][:, -1]
        return len(leading) * np.outer(leading, leading)

    def regulariser(self, metric: np.ndarray, rho: float) -> float:
        return float(np.trace(metric) - rho * np.vdot(metric, self.label_term))

    def solve(self, c: float, rho: float, tolerance: float) -> Solution:
        cost = np.eye(len(self.label_term)) - rho * self.label_term
        if not len(self):
            return Solution(np.zeros_like(cost), objective=0.0, rank=0)
        psis = self._cuts.reshape(-1, *cost.shape)
        optimum = solve_low_rank(cost / c, psis, self._losses, self._directions, tolerance / c)
        self._directions = optimum.directions
        self._note_idle(optimum.alphas)
        values = np.linalg.eigvalsh(optimum.directions.T @ optimum.matrix @ optimum.directions)
        rank = int((values > 1e-3 * max(values[-1], 1e-3)).sum())  # an interior-point solution has no exact zeros
        return Solution(optimum.matrix, c * optimum.lower_bound, rank, optimum.is_solved)


class Stabilised(WorkingSet):
    """min ||A - A0||^2 / 2 + c xi - rho <A, M>, with A0 = anchor * I.

    At the optimum A = A0 + rho M + sum_t alpha_t psi_t + Z, where Z is the multiplier of A >= 0. For a fixed
    Z the alphas solve a small QP, and for fixed alphas Z cancels the negative eigenvalues. The two alternate,
    with Nesterov's momentum on Z, until the objective meets its dual, alpha . loss + (||A0||^2 - ||A||^2) / 2.
    """

    def __init__(self, label_term: np.ndarray, patience: int, anchor: float) -> None:
        super().__init__(label_term, patience)
        self._anchor, self._multiplier = anchor * np.eye(len(label_term)), np.zeros_like(label_term)

    def without_rankings(self, rho: float) -> np.ndarray:
        return self.solve(0.0, rho, 0.0).metric

    def regulariser(self, metric: np.ndarray, rho: float) -> float:
        shift = metric - self._anchor
        return float(np.vdot(shift, shift) / 2 - rho * np.vdot(metric, self.label_term))

    def solve(self, c: float, rho: float, tolerance: float) -> Solution:
        centre, guess = self._anchor + rho * self.label_term, self._multiplier
        for iteration in range(_MAX_ALTERNATIONS):
            alphas = c * self._shares(centre + guess, c, tolerance)
            unconstrained = centre + (alphas @ self._cuts).reshape(centre.shape)
            multiplier, rank = _negative_part(unconstrained)
            guess = multiplier + iteration / (iteration + 3) * (multiplier - self._multiplier)
            self._multiplier, metric = multiplier, unconstrained + multiplier

            primal = self.regulariser(metric, rho) + c * self._slack(metric)
            dual = alphas @ self._losses + (np.vdot(self._anchor, self._anchor) - np.vdot(metric, metric)) / 2
            if is_solved := bool(not len(self) or primal - dual <= tolerance):
                break
        if len(self):
            self._note_idle(alphas)
        return Solution(metric, primal, rank, is_solved)

    def _slack(self, metric: np.ndarray) -> float:
        return float((self._losses - self._cuts @ metric.ravel()).max(initial=0))

    def _simplex(self) -> tuple[cvxopt.matrix, cvxopt.matrix]:
        """G and h for shares = alpha / c: each at least 0, and their sum at most 1."""
        count = len(self)
        return cvxopt.matrix(np.vstack([-np.eye(count), np.ones(count)])), cvxopt.matrix([0.0] * count + [1.0])

    def _shares(self, centre: np.ndarray, c: float, tolerance: float) -> np.ndarray:
        if not len(self):
            return np.empty(0)
        linear = cvxopt.matrix(self._cuts @ centre.ravel() - self._losses)
        options = _QUIET | {"abstol": min(tolerance / c / 10, 1e-7), "reltol": 1e-10}
        solved = cvxopt.solvers.qp(cvxopt.matrix(c * self._gram), linear, *self._simplex(), options=options)
        return np.maximum(np.ravel(solved["x"]), 0)


def _negative_part(matrix: np.ndarray) -> tuple[np.ndarray, int]:
    """The least Z that makes matrix + Z positive semi-definite, and the rank of that sum."""
    if linalg.lapack.dpotrf(matrix)[1] == 0:  # Cholesky succeeds: far cheaper than eigenvalues
        return np.zeros_like(matrix), len(matrix)
    values, vectors = linalg.eigh(matrix, subset_by_value=(-np.inf, 0))
    return (vectors * -values) @ vectors.T, len(matrix) - len(values)
