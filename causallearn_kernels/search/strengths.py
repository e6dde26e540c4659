"""The sign and strength of each edge of a graph, from an additive regression of its target on its parents.

Columns enter by their normal scores, so no unit, outlier or increasing transformation matters. A parent's effect is
a broken line with a free rise along each segment, and it is monotone if the rises share a sign.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls
from scipy.special import ndtr, ndtri

from causallearn_kernels.data.table import Table
from causallearn_kernels.graph.marks import arrowheads, skeleton

# The ends of the segments, as shares of the rows. More would follow a sharper bend, but fit more noise.
KNOTS = ndtr([-np.inf, -1.2, -0.55, 0, 0.55, 1.2, np.inf])
# With fewer rows than this, there are half as many segments.
ROWS_FOR_ALL_KNOTS = 150
# The rarer levels of a nominal column are pooled beyond this many.
MAX_LEVELS = 100
# A long table is sampled, to this many rows or this share of them. Strengths are then good to about 0.01.
SAMPLE_ROWS, SAMPLE_SHARE = 10_000, 0.03
# An effect is monotone unless that shape loses this share of what it explains, plus this much chi-square.
BEND_SHARE, BEND_CHI_SQUARE = 0.02, 10
# A trend with less chi-square has no sign: the parent then acts on the spread, or only together with others.
TREND_CHI_SQUARE = 3
# Gaps in the other parents may leave no less than this share of the rows that an edge has by itself.
MIN_ROW_SHARE = 0.1


class Functions(NamedTuple):
    """A column's functions at each row, and the weights that add them up to its normal score, if it has an order."""

    values: np.ndarray
    trend: np.ndarray | None


def edge_strengths(table: Table, marks: np.ndarray, parents: np.ndarray, untested: np.ndarray) -> dict[str, np.ndarray]:
    """`sign`, `strength` and `rows` as symmetric matrices. `parents[i, j]` adds i to those whom arrows make parents.

    An open edge is read from both ends, given each end's neighbours other than its children, and the stronger
    reading counts: y = x² shows in only one of them.
    """
    arrows = arrowheads(marks) & ~arrowheads(marks).T
    is_open = skeleton(marks) & ~arrows & ~arrows.T
    size = max(SAMPLE_ROWS, int(SAMPLE_SHARE * table.rows))
    sample = np.random.default_rng(0).choice(table.rows, size, replace=False) if table.rows > size else slice(None)

    @lru_cache(256)
    def functions(k: int) -> Functions:
        return _functions(table.values[sample, k], table.kinds[k] == "nominal")

    @lru_cache(256)
    def gaps(k: int) -> np.ndarray:
        return np.isnan(table.values[:, k])

    sign, strength, rows = np.full(marks.shape, "~"), np.full(marks.shape, np.nan), np.zeros(marks.shape, dtype=int)
    for wanted, given in ((arrows, arrows | parents), (is_open, arrows | is_open)):
        for target in np.flatnonzero(wanted.any(axis=0)).tolist():
            sources, others = (np.flatnonzero(m[:, target]).tolist() for m in (wanted, given & ~untested))
            for asked, members, complete in _regressions(target, sources, others, gaps):
                effects = _effects(functions(target), list(map(functions, members)), complete[sample], len(asked))
                for source, (its_sign, its_strength) in zip(asked, effects, strict=True):
                    if not strength[source, target] >= np.nan_to_num(its_strength):
                        for pair in ((source, target), (target, source)):
                            sign[pair], strength[pair], rows[pair] = its_sign, its_strength, np.count_nonzero(complete)
    return {"sign": sign, "strength": strength, "rows": rows}


def _regressions(
    target: int, sources: list[int], others: list[int], gaps: Callable[[int], np.ndarray]
) -> Iterator[tuple[list[int], list[int], np.ndarray]]:
    """The sources that a regression serves, its members with those first, and its rows. One is the rule."""
    members = list(dict.fromkeys(sources + others))
    complete = ~np.logical_or.reduce([gaps(k) for k in (target, *members)])
    if np.count_nonzero(complete) >= MIN_ROW_SHARE * np.count_nonzero(~gaps(target)):
        yield sources, members, complete
        return
    for source in sources:
        members, complete = [source], ~(gaps(source) | gaps(target))
        least = MIN_ROW_SHARE * complete.sum()
        for other in sorted(set(others) - {source}, key=lambda k: gaps(k).sum()):
            if (complete & ~gaps(other)).sum() >= least:
                members, complete = [*members, other], complete & ~gaps(other)
        yield [source], members, complete


def _functions(values: np.ndarray, nominal: bool) -> Functions:
    """Indicators of a nominal column's levels, or else one ramp from 0 to 1 along each segment."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    counts = counts[~np.isnan(distinct)]
    if nominal or len(counts) < 2:
        return Functions(np.argsort(-counts, kind="stable")[1:MAX_LEVELS, None] == codes, None)
    below = np.cumsum(counts)
    scores = ndtri((below - counts / 2) / below[-1]).astype(np.float32)
    shares = KNOTS if below[-1] >= ROWS_FOR_ALL_KNOTS else KNOTS[::2]
    knots = scores[sorted(set(below.searchsorted(shares * below[-1]).tolist()))]
    widths = knots[1:] - knots[:-1]
    ramps = (scores.take(codes, mode="clip") - knots[:-1, None]) / widths[:, None]
    return Functions(ramps.clip(0, 1, out=ramps), widths)


def _effects(target: Functions, members: list[Functions], rows: np.ndarray, asked: int) -> list[tuple[str, float]]:
    """The sign and the partial correlation of each of the first `asked` members, given all the others."""
    response = target.values if target.trend is None else (target.trend @ target.values)[None]
    data = np.concatenate([*(member.values for member in members), response], dtype=float)
    data = data if rows.all() else data.compress(rows, axis=1)
    size = len(data) - len(response)
    residual_df = data.shape[1] - size - 1
    if residual_df <= len(response) or not size or not len(response):
        return [("~", np.nan)] * asked
    data -= data.mean(axis=1, keepdims=True)
    scatter = data @ data.T
    varies = scatter.diagonal() > 1e-9
    scatter.flat[:: len(data) + 1] += 1e-6  # Parents may be collinear, or determine the target.
    # The last rows of the inverse factor hold minus the coefficients, in units of the residuals' norm.
    whitening = _inverse_factor(scatter)
    covariance, coefficients = whitening[:size, :size].T @ whitening[:size, :size], -whitening[size:, :size].T

    effects, end = [], 0
    for member in members[:asked]:
        own = slice(end, end := end + len(member.values))
        if not (varies[own].any() and varies[size:].any()):
            effects.append(("~", np.nan))
            continue
        design = _inverse_factor(covariance[own, own])
        fitted = design @ coefficients[own] * residual_df**0.5
        sign, explained = "~", float(np.vdot(fitted, fitted) if len(response) == 1 else np.linalg.norm(fitted, 2) ** 2)
        # Each further degree of freedom adds 1 by chance, but cannot take away what a plain trend explains.
        chi_square = max(0.0, explained - (len(design) + len(response) - 2))
        if member.trend is not None and target.trend is not None:
            line = design @ member.trend
            z = float(line @ fitted[:, 0] / (line @ line) ** 0.5)
            chi_square = max(chi_square, z**2)
            lost = nnls(design, fitted[:, 0] if z > 0 else -fitted[:, 0], maxiter=100)[1] ** 2
            if z**2 >= TREND_CHI_SQUARE and lost <= BEND_SHARE * explained + BEND_CHI_SQUARE:
                sign = "+" if z > 0 else "-"
        effects.append((sign, (chi_square / (chi_square + residual_df)) ** 0.5))
    return effects


def _inverse_factor(matrix: np.ndarray) -> np.ndarray:
    """The inverse of the lower Cholesky factor."""
    return lapack.dtrtri(lapack.dpotrf(matrix, lower=True)[0], lower=True)[0]
