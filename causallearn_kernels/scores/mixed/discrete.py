"""Models of a child with levels: cumulative probit, hurdle, multinomial logit and a free table.

The first three have normal priors on their effects, and their penalty is that of Laplace's approximation.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from causallearn_kernels.data.columns import combinations_of
from causallearn_kernels.scores.local import Family
from causallearn_kernels.scores.mixed.design import Design
from causallearn_kernels.scores.mixed.fits import Fits
from causallearn_kernels.scores.mixed.variables import Variable
from causallearn_kernels.scores.newton import Optimum, ascend
from causallearn_kernels.scores.ordinal.fit import maximise
from causallearn_kernels.scores.ordinal.likelihood import cell_terms
from causallearn_kernels.scores.ordinal.links import LINKS

# A hurdle is fitted if least squares finds that it could gain this much.
HURDLE_HINT = 8.0
# Leaving the hurdle follows the other levels' index, by a prior of this precision. With more levels than this, as in a
# count, it may follow effects of its own. With fewer, those would fit both directions.
INDEX_PRECISION, COUNT_LEVELS = 10.0, 7
# A multinomial fit's time grows with the cube of its effects. Beyond this many, the weakest functions are left out.
MAX_MULTINOMIAL_EFFECTS = 400
# The prior of a table's rows is worth this many observations: few if its rows differ much.
CONCENTRATIONS = np.array([0.3, 1, 3, 10, 30, 100])
CONCENTRATION_PENALTY = 2.0


class Effects(NamedTuple):
    """The functions that a prior leaves in, with its precision for each and the penalty for choosing it."""

    values: np.ndarray
    precision: np.ndarray
    choice: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, variances: np.ndarray, choice: np.ndarray) -> "Effects":
        kept = np.argsort(variances == 0, axis=1, kind="stable")[:, : max(1, (variances > 0).sum(axis=1).max())]
        chosen = np.arange(len(kept))[:, None], kept
        return cls(values[chosen], 1 / np.maximum(variances[chosen], 1e-12), choice)


def ordinal_fits(design: Design, children: Sequence[Variable], tolerance: float) -> Iterator[Fits]:
    """P(Y <= y) = Φ(cutpoint_y - f(parents)); and hurdles, with one such model for leaving the lowest or the highest
    level and one for the other levels."""
    levels, targets = np.array([child.levels for child in children]), design.targets
    t_squared = design.t_squared(targets, design.coordinates(targets))
    variances, choice, change = design.prior(t_squared, of_mean=np.arange(targets.shape[1]) % 3 == 0)
    values, everywhere = design.functions.values, np.ones(levels.shape)
    yield _cumulative(Effects.of(values, variances[:, 0], choice[:, 0]), levels, everywhere, tolerance)

    hints = -change[:, 1::3].sum(axis=2)  # What the parents explain of either end, beyond the scores.
    top = levels.max(axis=1, keepdims=True)
    is_count = top[:, 0] >= COUNT_LEVELS
    for end, hint in enumerate(hints.T):
        heap, far = (top - levels, levels) if end else (levels, top - levels)
        fuller = (heap == 0).sum(axis=1) >= (far == 0).sum(axis=1)
        if not len(tried := np.flatnonzero((hint > HURDLE_HINT) & (fuller | ~is_count))):
            continue
        heap, leaving, rest = heap[tried], (tried, 3 * end + 2), (tried, 3 * end + 3)
        of_rest = Effects.of(values[tried], variances[rest], choice[rest])
        others = _cumulative(of_rest, np.maximum(heap - 1, 0), heap > 0, tolerance)

        # A heap, as of lost measurements, leaves the rest of its level to follow the same index as the other levels.
        index = (targets[rest] - design.location.residuals[rest])[:, None]
        precision = np.full((len(tried), 2), INDEX_PRECISION)
        ways = [Effects(np.concatenate([index, index**2], 1), precision, np.zeros(len(tried)))]
        if is_count[tried].any():
            ways.append(
                Effects.of(values[tried], variances[leaving], np.where(is_count[tried], choice[leaving], np.inf))
            )
        for effects in ways:
            leaves = _cumulative(effects, np.minimum(heap, 1), everywhere[tried], tolerance)
            yield _hurdle(leaves, others).among(tried.tolist(), len(children))


def _hurdle(leaves: Fits, others: Fits) -> Fits:
    parts = leaves.deviance + others.deviance, leaves.penalty + others.penalty
    return Fits(*parts, lambda _: "hurdle", lambda k: leaves.row_deviances(k) + others.row_deviances(k))


def nominal_fits(design: Design, children: Sequence[Variable], tolerance: float) -> Fits:
    """P(Y = y) ∝ exp(a_y + f_y(parents)). The children have equally many labels."""
    levels, targets = np.array([child.levels for child in children]), design.targets
    count, labels = len(children), targets.shape[1] + 1
    t_squared = design.t_squared(targets, design.coordinates(targets)).sum(axis=1, keepdims=True)
    variances, choice, _ = design.prior(t_squared, pooled=labels - 1)
    # A contrast between so many labels moves their log-odds by about the root of their number.
    rank = np.argsort(np.argsort(-t_squared[:, 0] * (variances[:, 0] > 0), kind="stable"))
    variances = labels * variances[:, 0] * (rank < MAX_MULTINOMIAL_EFFECTS // labels)
    effects = Effects.of(design.functions.values, variances, choice[:, 0])
    constant = np.ones((count, 1, design.rows), np.float32)
    chosen = (levels[:, None] == np.arange(labels)[:, None]).astype(np.float32)
    batch = _Multinomial(np.concatenate([constant, effects.values], 1), chosen)

    precision = np.column_stack([np.full(count, 1e-3), effects.precision]).repeat(labels, axis=1)
    start = np.zeros(precision.shape)
    start[:, :labels] = np.log(chosen.mean(axis=2))
    best = ascend(batch, start, start, np.full(count, -np.inf), tolerance, precision=precision)
    deviance, penalty = _laplace(best, precision[:, labels:])
    return Fits(
        deviance,
        penalty + effects.choice,
        lambda _: "multinomial",
        lambda k: -2 * (batch.only([k]).log_chances(best.point[[k]])[0] * chosen[k]).sum(axis=0),
    )


def table_fits(variables: Sequence[Variable], families: Sequence[Family | None]) -> Fits:
    """Each combination of the parents has its own chances, from a Dirichlet prior around the child's margin.

    It applies to the families whose members are all discrete.
    """
    deviance, penalty = np.full((2, len(families)), np.inf)
    log_chances = {}
    for k, family in enumerate(families):
        members = [variables[column].codes for column in (family[0], *family[1])] if family else [None]
        if family and len(codes := [own for own in members if own is not None]) == len(members):
            levels = variables[family[0]].levels
            margin, cell = np.bincount(levels) / len(levels), _cells(codes[1:], len(levels))
            index = cell * len(margin) + levels
            counts = np.bincount(index, minlength=(cell.max() + 1) * len(margin)).reshape(-1, len(margin))
            totals = counts.sum(axis=1)
            evidence = _log_rising(CONCENTRATIONS[:, None] * margin, counts) - _log_rising(
                CONCENTRATIONS[:, None], totals[:, None]
            )
            weight = CONCENTRATIONS[evidence.argmax()]
            row, level = counts.nonzero()
            seen = np.log((counts[row, level] + weight * margin[level]) / (totals[row] + weight))
            deviance[k] = -2 * counts[row, level] @ seen
            penalty[k] = CONCENTRATION_PENALTY - 2 * evidence.max() - deviance[k]
            log_chances[k] = seen, row * len(margin) + level, index

    def row_deviances(k: int) -> np.ndarray:
        seen, occupied, index = log_chances[k]
        return -2 * seen[occupied.searchsorted(index)]

    return Fits(deviance, penalty, lambda _: "table", row_deviances)


def _cells(codes: Sequence[np.ndarray], rows: int) -> np.ndarray:
    sizes = [int(own.max()) + 1 for own in codes]
    return np.ravel_multi_index(codes, sizes) if 1 < prod(sizes) <= rows else combinations_of(codes, rows)


def _log_rising(priors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Σ log Γ(prior + count) / Γ(prior) over a table, for each row of priors. Equal counts are taken together."""
    tally = np.bincount((counts * counts.shape[1] + np.arange(counts.shape[1])).ravel())
    count, column = np.divmod(np.flatnonzero(tally), counts.shape[1])
    return (gammaln(priors[:, column] + count) - gammaln(priors)[:, column]) @ tally[tally > 0]


def _cumulative(effects: Effects, levels: np.ndarray, used: np.ndarray, tolerance: float) -> Fits:
    rows = _Rows(effects.values, levels, used.ravel().astype(float), int(levels.max()) + 1)
    best = maximise(rows, LINKS["probit"], tolerance, effects.precision)
    deviance, penalty = _laplace(best, effects.precision)

    def row_deviances(k: int) -> np.ndarray:
        with np.errstate(all="ignore"):
            return -2 * cell_terms(rows.only(np.arange(rows.models) == k), LINKS["probit"], best.point[[k]])[0]

    return Fits(deviance, penalty + effects.choice, lambda _: "ordinal", row_deviances)


def _laplace(best: Optimum, precision: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The deviance, and the rest of -2 log marginal likelihood. The parameters with this prior come last."""
    effects = slice(-precision.shape[1], None)
    size = np.vecdot(precision, best.point[:, effects] ** 2)
    information = np.linalg.cholesky(best.information).diagonal(axis1=1, axis2=2)[:, effects] ** 2
    return -2 * best.height - size, size + np.log(information / precision).sum(axis=1)


@dataclass(frozen=True, eq=False)
class _Rows:
    """Observations for the ordinal fit, with one cell for each row and a dense design."""

    design: np.ndarray  # models x functions x rows
    levels: np.ndarray  # models x rows
    counts: np.ndarray
    child_levels: int

    @property
    def models(self) -> int:
        return len(self.levels)

    @cached_property
    def child(self) -> np.ndarray:
        return (self.levels + self.child_levels * np.arange(self.models)[:, None]).ravel()

    @cached_property
    def _dummies(self) -> np.ndarray:
        return (self.levels[:, None] == np.arange(self.child_levels)[:, None]).astype(np.float32)

    def _across(self, weights: np.ndarray) -> np.ndarray:
        return weights.astype(np.float32).reshape(self.models, 1, -1)

    def predict(self, effects: np.ndarray) -> np.ndarray:
        return (effects[:, None].astype(np.float32) @ self.design).ravel()

    def by_level(self, weights: np.ndarray) -> np.ndarray:
        return np.vecdot(self._dummies, self._across(weights)).astype(float)

    def totals(self, weights: np.ndarray) -> np.ndarray:
        return np.vecdot(self.design, self._across(weights)).astype(float)

    def products(self, weights: np.ndarray) -> np.ndarray:
        return ((self.design * self._across(weights)) @ self.design.mT).astype(float)

    def cross(self, weights: np.ndarray) -> np.ndarray:
        return self.design @ (self._dummies * self._across(weights)).mT

    def only(self, kept: np.ndarray) -> Self:
        counts = self.counts.reshape(self.models, -1)[kept].ravel()
        return replace(self, design=self.design[kept], levels=self.levels[kept], counts=counts)


@dataclass(frozen=True, eq=False)
class _Multinomial:
    """The parameters run over the functions, and within each over the labels."""

    design: np.ndarray  # models x functions x rows
    chosen: np.ndarray  # models x labels x rows

    def log_chances(self, points: np.ndarray) -> np.ndarray:
        eta = points.astype(np.float32).reshape(len(points), -1, self.chosen.shape[1]).mT @ self.design
        eta -= eta.max(axis=1, keepdims=True)
        return np.maximum(eta - np.log(np.exp(eta).sum(axis=1, keepdims=True)), -30)

    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (count, labels, rows), functions = self.chosen.shape, self.design.shape[1]
        log_chances = self.log_chances(points)
        chances = np.exp(log_chances)
        weighted = (self.design[:, :, None] * chances[:, None]).reshape(count, -1, rows)
        curvature = -(weighted @ weighted.mT).astype(float).reshape(count, functions, labels, functions, labels)
        # The chances add up to one, so these sums are the terms of each label with itself, free of cancellation.
        np.einsum("nalbl->nalb", curvature)[:] -= curvature.sum(axis=4)
        slope = (self.design @ (self.chosen - chances).mT).reshape(count, -1)
        height = (log_chances * self.chosen).sum(axis=(1, 2), dtype=float)
        return height, slope, curvature.reshape(count, functions * labels, -1)

    def only(self, kept: np.ndarray | list[int]) -> Self:
        return type(self)(self.design[kept], self.chosen[kept])
