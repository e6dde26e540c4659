"""Which products φ(X) ψ(Y) ζ(Z) the statistic sums, and in which bands.

One sum over all products would bury a plain linear dependence under the noise of the rough ones. So the products
fall into five bands, each with its own p-value and its share of the significance level.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from causallearn_kernels.independence.residual.features import DIRECT

LINEAR, SMOOTH, ROUGH, MODIFIED, EFFECT = range(5)
BAND_SHARES = np.array([0.38, 0.24, 0.09, 0.14, 0.15])
# The combinations of orders in each band for continuous variables. A band with fewer gets a smaller share.
FULL_BANDS = np.array([1, 7, 20, 4, 2])
# Time per test grows with the square of the number of products. The lightest beyond this many are dropped.
MAX_PRODUCTS = 900


class Products(NamedTuple):
    x: np.ndarray  # Positions of each product's factors among the features of X, Y and Z.
    y: np.ndarray
    z: np.ndarray
    weights: np.ndarray  # bands x products; zero outside a product's band
    coupling: np.ndarray  # products x products; the geometric mean of two weights within a band, else zero
    shares: np.ndarray  # of the significance level, by band


def _band(x: int, y: int, z: int, wide: bool) -> int | None:
    """The band of a product of features of these orders, where z = 0 is the constant."""
    if DIRECT in (x, y):
        return EFFECT if min(x, y) == 1 and not z else None
    if z:
        return MODIFIED if (x * y * z <= 3 and max(x, y) <= 2) or (x, y, z) == (2, 2, 1) else None
    if x * y == 1:
        return LINEAR
    if wide:  # Several columns have so many products of each kind that fewer kinds can share a band.
        return {2: SMOOTH, 3: ROUGH, 4: EFFECT if x == y else None}.get(x * y)
    if max(x, y) <= 3 and x * y <= 6:
        return SMOOTH
    return ROUGH if x * y <= 10 or max(x, y) <= 4 else None


@lru_cache(maxsize=64)
def choose_products(
    x: tuple[int, ...], y: tuple[int, ...], z: tuple[int, ...], spectrum: tuple[float, ...]
) -> Products:
    """The products for features of these orders. `spectrum` has the weight of each order from 1 on."""
    wide = x.count(2) > 1 or y.count(2) > 1
    families = []
    for orders in ((i, j, k) for i in sorted(set(x)) for j in sorted(set(y)) for k in sorted(set(z))):
        if (band := _band(*orders, wide)) is not None:
            weight = np.prod([spectrum[order - 1] for order in orders if 0 < order < DIRECT]) ** (
                1 if band == ROUGH else 2
            )
            positions = [np.flatnonzero(np.equal(own, order)) for own, order in zip((x, y, z), orders, strict=True)]
            families.append((band, weight, np.array(np.meshgrid(*positions)).reshape(3, -1)))

    kept, room = [], MAX_PRODUCTS
    for band, weight, members in sorted(families, key=lambda family: (family[0], -family[1])):
        if members.shape[1] <= room:
            kept.append((band, weight, members))
            room -= members.shape[1]

    sizes = [members.shape[1] for *_, members in kept]
    bands = np.repeat([band for band, *_ in kept], sizes)
    present, combinations = np.unique([band for band, *_ in kept], return_counts=True)
    weights = (bands == present[:, None]) * np.repeat([weight for _, weight, _ in kept], sizes)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    factors = np.concatenate([members for *_, members in kept], axis=1)
    shares = BAND_SHARES[present] * (1 if wide else np.sqrt(np.minimum(combinations / FULL_BANDS[present], 1)))
    shares /= shares.sum()
    return Products(factors[0], factors[1], factors[2], weights, np.sqrt(weights.T @ weights), shares)
