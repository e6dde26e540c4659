"""The kernel features of a tested variable, ordered from smooth to rough."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.interactions import interactions
from causallearn_kernels.independence.settings import KERNELS, KernelName, Settings

# Features of a continuous variable. The last one changes sign this many times.
FEATURES = 8
# The first feature is the value itself, bent to stay within this many standard deviations.
LINEAR_RANGE = 3.0
# The kernel acts on Φ(value / SQUASH), which keeps every feature bounded. Width 1 is a tenth of that range.
SQUASH = 2.0
UNIT_WIDTH = 0.1
GRID_END, GRID_STEPS = 6, 4096
GRID = np.linspace(-GRID_END, GRID_END, GRID_STEPS + 1)
CONTINUOUS_ORDERS = tuple(range(1, FEATURES + 1))
# So many nonlinear features of the variable itself join those of its noise. They carry this mark in place of an order.
DIRECT_FEATURES = 4
DIRECT = 0
# A variable has at most so many features, and fewer on a long table, down to MIN_FEATURES.
MAX_FEATURES, MIN_FEATURES = 256, 24
MAX_ENTRIES = 2**24
# Several columns contribute their own features and this many products.
JOINT_PRODUCTS = 40


class Features(NamedTuple):
    values: np.ndarray  # features x rows
    orders: tuple[int, ...]


@lru_cache(maxsize=16)
def eigenfunctions(kernel: KernelName, width: float) -> tuple[np.ndarray, tuple[float, ...]]:
    """The kernel's leading eigenfunctions on GRID, orthonormal for a normal variable, and their eigenvalues."""
    unit = np.linspace(0, 1, 96)
    gram = KERNELS[kernel](((unit[:, None] - unit) / (np.clip(width, 1e-3, 1e3) * UNIT_WIDTH)) ** 2)
    gram = gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()
    values, vectors = np.linalg.eigh(gram)
    values, vectors = values[::-1][:FEATURES], vectors.T[::-1][:FEATURES]
    rough = [np.interp(ndtr(GRID / SQUASH), unit, vector) for vector in vectors[1:]]
    functions = np.array([np.ones(len(GRID)), LINEAR_RANGE * np.tanh(GRID / LINEAR_RANGE), *rough])
    density = np.exp(-(GRID**2) / 2)
    functions = np.linalg.solve(np.linalg.cholesky(functions * density @ functions.T / density.sum()), functions)
    weights = np.maximum(values / values[0], 1e-6)
    return functions[1:].astype(np.float32, order="C"), tuple(weights.tolist())


def continuous_features(standardised: np.ndarray, settings: Settings) -> Features:
    return Features(evaluate(eigenfunctions(settings.kernel, settings.width)[0], standardised), CONTINUOUS_ORDERS)


def with_direct_features(features: Features, x: np.ndarray, noise: np.ndarray, settings: Settings) -> Features:
    """Add nonlinear features of x itself to those of its noise, since an effect of x is a function of x.

    Their values at the opposite noise are subtracted, which removes a function of Z that is hard to regress out.
    """
    table = eigenfunctions(settings.kernel, settings.width)[0][1 : DIRECT_FEATURES + 1]
    direct = evaluate(table, x) - evaluate(table, x - 2 * noise)
    return Features(np.concatenate([features.values, direct]), features.orders + (DIRECT,) * DIRECT_FEATURES)


def evaluate(table: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Functions tabulated on GRID, at the nearest point. Beyond the grid they stay level."""
    places = values * (GRID_STEPS / (2 * GRID_END)) + (GRID_STEPS + 1) / 2
    return table.take(places.astype(np.intp), axis=1, mode="clip")


def discrete_features(column: Expansion) -> Features:
    """The features of the delta kernel: polynomials in ordered levels, or an indicator for each label."""
    room = _room(len(column.codes))
    if not column.nominal or len(column.shares) == 2:
        return Features(column.leading(room), column.orders[:room])
    shares = np.bincount(np.arange(len(column.shares)) % room, column.shares)  # Labels beyond the room are merged.
    return Features(np.diag(shares**-0.5).astype(np.float32).take(column.codes % room, axis=1), (1,) * len(shares))


def joint_features(parts: Sequence[Features]) -> Features:
    """Features of the product kernel over several columns, the smoothest first."""
    if len(parts) == 1:
        return parts[0]
    stack = [np.float32(1), *(row for part in parts for row in part.values)]
    factors, totals = interactions(tuple(part.orders for part in parts), JOINT_PRODUCTS)
    terms = [(position,) for position in range(1, len(stack))] + factors.tolist()
    orders = np.concatenate([*(part.orders for part in parts), totals])
    kept = np.argsort(orders, kind="stable")[: max(_room(parts[0].values.shape[1]), len(parts))]
    return Features(np.array([prod(stack[k] for k in terms[t]) for t in kept]), tuple(orders[kept].tolist()))


def _room(rows: int) -> int:
    return min(max(MAX_ENTRIES // rows, MIN_FEATURES), MAX_FEATURES)
