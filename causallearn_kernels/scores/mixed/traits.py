"""The trait reading of a Likert table: each answer is a normal trait cut at some points, and the traits are the causes.

Conditioning on an answer then leaves dependence behind, so a score on the answers gains false edges as the rows grow.
This one is a normal likelihood on the traits' polychoric correlations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri, xlogy

from causallearn_kernels.data.table import Table
from causallearn_kernels.scores.local import Family, LocalScore
from causallearn_kernels.scores.mixed.variables import merged_levels

MAX_LEVELS = 11
# Mehler's series for a cell's chance needs this many terms at the strongest correlation.
TERMS, MAX_CORRELATION = 120, 0.97
SCORING_STEPS = 5
# The reading is given up if the tables of all pairs together, or the worst of them, reject it at this level.
LEVEL = 0.002
# Each edge pays log(rows), twice the logarithm of the columns, and this.
EDGE_PENALTY = -1.0


class Traits(NamedTuple):
    correlations: np.ndarray
    rows: np.ndarray  # behind each correlation
    reliabilities: np.ndarray  # the share of each trait's variance that its answer shows
    fit: bool  # whether the pairs' tables look like cut normal variables


def may_be_traits(table: Table) -> bool:
    """Whether most columns are ordered answers, and the rest have an order too."""
    answers = sum(kind == "ordinal" and len(own) > 2 for kind, own in zip(table.kinds, table.levels, strict=True))
    return 2 * answers >= table.width and not unordered_columns(table)


def unordered_columns(table: Table) -> list[str]:
    columns = zip(table.names, table.kinds, table.levels, strict=True)
    return [name for name, kind, labels in columns if kind == "nominal" and len(labels) > 2]


def estimate_traits(table: Table) -> Traits:
    """Olsson's (1979) two-step estimates, each from the rows where its pair is observed, and the G² test of them."""
    codes = np.array([_levels(values) for values in table.values.T])
    width, size = table.width, int(codes.max()) + 1
    dummies = (codes[:, None] == np.arange(size)[:, None]).reshape(-1, table.rows).astype(np.float32)
    tables = (dummies @ dummies.T).reshape(width, size, width, size).swapaxes(1, 2)
    margins = np.einsum("iiaa->ia", tables).astype(float)
    series = _hermite_means(margins / np.maximum(margins.sum(axis=1, keepdims=True), 1))
    reliabilities = np.maximum((series[:, :, 1] ** 2 / np.maximum(series[:, :, 0], 1e-12)).sum(axis=1), 0.01)

    correlations, deviances, degrees = np.eye(width), [], []
    for i in range(width - 1):
        counts = tables[i, i + 1 :].astype(float)
        correlations[i, i + 1 :], chances = _polychoric(counts, series[i], series[i + 1 :])
        correlations[i + 1 :, i] = correlations[i, i + 1 :]
        by_row, by_column = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
        for observed, axis in [(by_row, 2), (by_column, 1)] * 3:  # With missing cells, a pair has its own margins.
            chances *= observed / np.maximum(chances.sum(axis=axis, keepdims=True), 1e-30)
        deviances += (2 * xlogy(counts, counts / np.maximum(chances, 1e-30)).sum(axis=(1, 2))).tolist()
        degrees += (((by_row > 0).sum(axis=(1, 2)) - 1) * ((by_column > 0).sum(axis=(1, 2)) - 1) - 1).tolist()
    g_squared, df = np.array([deviances, degrees])[:, np.greater(degrees, 0)]
    fit = len(df) and min(chdtrc(df.sum() * 1.05, g_squared.sum()), len(df) * chdtrc(df, g_squared).min()) > LEVEL
    return Traits(correlations, tables.sum(axis=(2, 3)), reliabilities, bool(fit))


class TraitScore(LocalScore):
    """Rows x log residual variance, and a penalty for each edge that grows with the noise in its two answers."""

    nested, reading, has_gaps = True, "traits", False

    def __init__(self, traits: Traits, penalty: float) -> None:
        values, vectors = np.linalg.eigh(traits.correlations)
        self._correlations = (vectors * np.maximum(values, 0.01)) @ vectors.T  # Pairwise estimates may not cohere.
        # An answer's error adds to the variance of a partial correlation, the more the better its trait is explained.
        precision = np.linalg.inv(self._correlations)
        noise = 1 + precision**2 @ (1 / traits.reliabilities - 1) / precision.diagonal()
        information = np.maximum(traits.rows, 1) / np.outer(noise, noise)
        self.rows = float(np.median(information))
        self._penalties = (
            penalty * (2 * np.log(len(noise)) + EDGE_PENALTY + np.log1p(information)) * self.rows / information
        )

    def costs(self, families: Sequence[Family]) -> np.ndarray:
        costs, sizes = np.empty(len(families)), np.array([len(parents) for _, parents in families])
        for size in np.unique(sizes):
            chosen = np.flatnonzero(sizes == size)
            nodes = np.array([(*families[k][1], families[k][0]) for k in chosen.tolist()])
            deviation = np.linalg.cholesky(self._correlations[nodes[:, :, None], nodes[:, None]])[:, -1, -1]
            costs[chosen] = 2 * self.rows * np.log(deviation) + self._penalties[nodes[:, :-1], nodes[:, -1:]].sum(1)
        return costs

    def penalty(self, family: Family) -> float:
        return sum(self._penalties.item(parent, family[0]) for parent in family[1])

    def effort(self, family: Family) -> float:
        return 100

    def model(self, family: Family) -> str:
        return "normal trait"


def _levels(values: np.ndarray) -> np.ndarray:
    codes, _ = pd.factorize(values, sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=1)
    return np.append(merged_levels(counts / max(counts.sum(), 1), MAX_LEVELS), -1)[codes]


def _hermite_means(shares: np.ndarray) -> np.ndarray:
    """E[H_k(trait); level], for the orthonormal Hermite polynomials H_k: columns x levels x k."""
    cuts = ndtri(np.pad(shares.cumsum(axis=1), [(0, 0), (1, 0)]).clip(0, 1)).clip(-9, 9)
    waves = [np.zeros(cuts.shape), np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)]  # H_k times the density
    for k in range(1, TERMS - 1):
        waves.append((cuts * waves[-1] - (k - 1) ** 0.5 * waves[-2]) / k**0.5)
    return np.dstack([shares, -np.diff(np.dstack(waves[1:]), axis=1) / np.sqrt(np.arange(1, TERMS))])


def _polychoric(counts: np.ndarray, first: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The correlations of one trait with others, and their cells' chances Σ_k ρ^k E[H_k; row] E[H_k; column]."""
    rho, k, rows = np.zeros(len(counts)), np.arange(TERMS), counts.sum(axis=(1, 2))
    for step in range(SCORING_STEPS + 1):
        powers = np.vander(rho, TERMS, increasing=True)[:, None]
        chances = np.maximum((first * powers) @ others.mT, 1e-7)
        if step < SCORING_STEPS:
            slopes = (first * k * np.roll(powers, 1, axis=2)) @ others.mT
            information = rows * (slopes**2 / chances).sum(axis=(1, 2)) + 1e-9
            change = ((counts * slopes / chances).sum(axis=(1, 2)) / information).clip(-1, 1)
            rho = (rho + change).clip(np.maximum(rho - 0.9, -MAX_CORRELATION), np.minimum(rho + 0.9, MAX_CORRELATION))
    return rho, chances
