"""The residual estimator's statistic and its moment-matched p-value."""

from math import erfc
from typing import Any

import numpy as np

from causallearn_kernels.independence.nulls import chi_square_tail, smallest_pvalue
from causallearn_kernels.independence.residual.products import Products
from causallearn_kernels.independence.residual.residuals import Residuals

# Products are formed for so many entries at a time, which fit the processor's cache.
BLOCK_ENTRIES = 2**17
# Added to each product's variance. It mutes features that Z determines, whose residuals are rounding errors.
NEGLIGIBLE = 1e-8


def linear_bound(x: Residuals, y: Residuals, products: Products, inflation: float) -> tuple[float, float]:
    """The squared t-statistic of the first product alone, and the bound that it sets on the p-value of `score`."""
    if x.orders[1:2] == (1,) or y.orders[1:2] == (1,):  # The first band holds other products too.
        return 0.0, 1.0
    w = x.values[0] * y.values[0]
    squared = (
        float(w.sum()) ** 2 / (max(float(w @ w), float(x.spread[0] @ y.spread[0])) + NEGLIGIBLE * len(w)) / inflation
    )
    return squared, erfc((squared / 2) ** 0.5) / float(products.shares[0])


def score(x: Residuals, y: Residuals, z: np.ndarray, products: Products, inflation: float) -> tuple[Any, Any]:
    """The weighted mean of the squared t-statistics of the products w = r_x r_y ζ(z), and its p-value.

    With t_a = Σ_i w_ia / sd_a, a band's statistic is Σ λ_a t_a². Under the null t is normal with the correlation
    matrix P of the products, so the statistic's k-th cumulant is 2^(k-1) (k-1)! tr (ΛP)^k.
    X's values may be a stack of shuffled copies, and the results then have one entry for each.
    """
    sums: Any = 0
    scatter: Any = 0
    step = max(512, BLOCK_ENTRIES // len(products.x))
    for start in range(0, z.shape[1], step):
        rows = slice(start, start + step)
        w = x.values[..., rows].take(products.x, axis=-2)
        w *= y.values[products.y, rows] * z[products.z, rows]
        sums = sums + w.sum(axis=-1)
        scatter = scatter + w @ w.mT

    # When two rare events happen never to meet, Σ w² is far too small. The margins' variances then stand in.
    from_margins = (x.spread @ y.spread.T)[products.x, products.y] * (products.z == 0)
    diagonal = np.einsum("...aa->...a", scatter)  # A view, so it can be written to.
    np.maximum(diagonal, from_margins, out=diagonal)
    diagonal += NEGLIGIBLE * z.shape[1]
    precision = 1 / np.sqrt(diagonal)
    bands = (sums * precision) ** 2 @ products.weights.T / inflation

    scatter *= precision[..., None, :]
    scatter *= precision[..., :, None]
    scatter *= products.coupling
    squared = scatter @ scatter
    member = products.weights.T > 0
    variance = 2 * (np.einsum("...aa->...a", squared) @ member)
    third = 8 * (np.vecdot(squared, scatter) @ member)
    pvalues = chi_square_tail(bands.astype(float) - 1, variance, third / variance**1.5)
    return bands @ products.shares, smallest_pvalue(pvalues, products.shares)
