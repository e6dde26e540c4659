"""The kernel features of a tested variable, ordered from smooth to rough."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.basis.interactions import interactions
from causallearn_kernels.independence.settings import KERNELS, KernelName

# Features of a continuous variable. The last one changes sign this many times.
FEATURES = 8
# The first feature is the value itself, bent to stay within this many standard deviations.
LINEAR_RANGE = 3.0
# The kernel acts on Φ(value / SQUASH), which keeps every feature bounded. Width 1 is a tenth of that range.
SQUASH = 1.2
UNIT_WIDTH = 0.1
GRID_END, GRID_STEPS = 6, 4096
GRID = np.linspace(-GRID_END, GRID_END, GRID_STEPS + 1)
CONTINUOUS_ORDERS = tuple(range(1, FEATURES + 1))
# So many nonlinear features of the variable itself join those of its noise. They carry this mark in place of an order.
DIRECT_FEATURES = 4
DIRECT = 99
# The sizes of noise, relative to the variable, for which their expected values are tabulated.
BLURS = np.linspace(0, 1, 21)
# Contrasts of an ordinal variable beyond this order count as equally rough.
MAX_DISCRETE_ORDER = 4
# More features of one order than this, as from many levels or columns, are mixed at random into this many.
MAX_PER_ORDER = 24
# Several columns contribute their own features and their products up to this total order.
MAX_JOINT_ORDER = 3
MAX_JOINT_PRODUCTS = 300


class Features(NamedTuple):
    values: np.ndarray  # features x rows
    orders: tuple[int, ...]


@lru_cache(maxsize=16)
def eigenfunctions(kernel: KernelName, width: float) -> tuple[np.ndarray, tuple[float, ...]]:
    """The kernel's leading eigenfunctions on GRID, orthonormal for a normal variable, and a weight for each order."""
    unit = np.linspace(0, 1, 96)
    gram = KERNELS[kernel](((unit[:, None] - unit) / (np.clip(width, 1e-3, 1e3) * UNIT_WIDTH)) ** 2)
    gram = gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()
    values, vectors = np.linalg.eigh(gram)
    values, vectors = values[::-1][:FEATURES], vectors.T[::-1][:FEATURES]
    rough = [np.interp(ndtr(GRID / SQUASH), unit, vector) for vector in vectors[1:]]
    functions = np.array([np.ones(len(GRID)), LINEAR_RANGE * np.tanh(GRID / LINEAR_RANGE), *rough])
    density = np.exp(-(GRID**2) / 2)
    functions = np.linalg.solve(np.linalg.cholesky(functions * density @ functions.T / density.sum()), functions)
    # The spectrum is flattened, since a Gaussian kernel's falls too fast for rough features to count at all.
    weights = np.sqrt(np.maximum(values / values[0], 1e-6) / np.arange(1, FEATURES + 1))
    return functions[1:].astype(np.float32, order="C"), tuple(weights.tolist())


def continuous_features(standardised: np.ndarray, kernel: KernelName, width: float) -> Features:
    return Features(_evaluate(eigenfunctions(kernel, width)[0], standardised), CONTINUOUS_ORDERS)


def with_direct_features(
    features: Features, x: np.ndarray, fitted: np.ndarray, noise_size: float, kernel: KernelName, width: float
) -> Features:
    """Add nonlinear features of x itself to those of its noise, since an effect of x is a function of x.

    What the fit leads one to expect of them is subtracted. It depends on Z alone, and is hard to regress out.
    """
    blurred = _blurred(kernel, width)
    step = min(round(noise_size / BLURS[1]), len(BLURS) - 1)
    direct = _evaluate(blurred[0], x) - _evaluate(blurred[step], fitted)
    return Features(np.concatenate([features.values, direct]), features.orders + (DIRECT,) * DIRECT_FEATURES)


@lru_cache(maxsize=16)
def _blurred(kernel: KernelName, width: float) -> np.ndarray:
    """E φ(GRID + σ N(0, 1)) for each σ in BLURS and each direct feature φ."""
    table = eigenfunctions(kernel, width)[0][1 : DIRECT_FEATURES + 1]
    mirrored = np.fft.rfft(np.hstack([table, table[:, -2:0:-1]]))
    frequencies = np.arange(GRID_STEPS + 1) * np.pi / (2 * GRID_END)
    damping = np.exp(-0.5 * np.outer(BLURS, frequencies) ** 2).astype(np.float32)
    return np.fft.irfft(mirrored * damping[:, None])[..., : GRID_STEPS + 1].astype(np.float32, order="C")


def _evaluate(table: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Functions tabulated on GRID, at the nearest point. Beyond the grid they stay level."""
    places = values * (GRID_STEPS / (2 * GRID_END)) + (GRID_STEPS + 1) / 2
    return table.take(places.astype(np.intp), axis=1, mode="clip")


def discrete_features(column: Expansion) -> Features:
    """Contrasts between the levels: the features of the delta kernel."""
    if len(column.orders) > MAX_PER_ORDER:
        contrasts = np.random.default_rng(0).normal(size=(MAX_PER_ORDER, len(column.shares))) / np.sqrt(column.shares)
        return Features(contrasts.astype(np.float32).take(column.codes, axis=1), (1,) * MAX_PER_ORDER)
    orders = tuple(min(order, MAX_DISCRETE_ORDER) for order in column.orders)
    return Features(column.leading(len(orders)), orders)


def joint_features(parts: Sequence[Features]) -> Features:
    """Features of the product kernel over several columns."""
    if len(parts) == 1:
        return parts[0]
    own = [row for part in parts for row in part.values]
    stack = [np.float32(1), *own]
    factors, totals = interactions(tuple(part.orders for part in parts), MAX_JOINT_PRODUCTS)
    terms = [(position,) for position in range(1, len(stack))] + [tuple(term) for term in factors]
    orders = np.concatenate([*(part.orders for part in parts), totals])
    values, kept_orders = [], []
    for order in range(1, MAX_JOINT_ORDER + 1):
        chosen = [terms[k] for k in np.flatnonzero(orders == order)]
        mixing = np.eye(len(chosen), dtype=np.float32)
        if len(chosen) > MAX_PER_ORDER:
            mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(len(chosen), MAX_PER_ORDER)))[0].T
        mixed = np.zeros((len(mixing), len(own[0])), np.float32)
        for start in range(0, len(chosen), MAX_PER_ORDER):
            batch = chosen[start : start + MAX_PER_ORDER]
            products = np.array([np.prod([stack[k] for k in term if k], axis=0) for term in batch])
            mixed += mixing[:, start : start + MAX_PER_ORDER].astype(np.float32) @ products
        values.append(mixed)
        kept_orders += [order] * len(mixed)
    return Features(np.concatenate(values), tuple(kept_orders))
