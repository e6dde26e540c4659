"""Which products of the columns' functions stand in for a joint kernel.

The eigenfunctions of a product kernel are products of the columns' own eigenfunctions, and their eigenvalues
fall with the total order. Taking the products of lowest total order is that kernel's best low-rank version.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, islice, product

import numpy as np


@lru_cache(maxsize=256)
def interactions(orders: tuple[tuple[int, ...], ...], budget: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `budget` products of two or more columns' functions, smoothest first, and the total order of each.

    `orders[c]` lists the order of each function of column c. A row of the result lists the factors of a product
    as positions in the stack [1, column 0's functions, column 1's, ...], padded with 0 for the constant.
    Products that are alike but for the columns that they use enter together or not at all.
    """
    positions: list[dict[int, list[int]]] = [{} for _ in orders]
    stacked = ((column, order) for column, own in enumerate(orders) for order in own)
    for position, (column, order) in enumerate(stacked, start=1):
        positions[column].setdefault(order, []).append(position)

    chosen: list[tuple[int, ...]] = []
    totals: list[int] = []
    for total in range(2, sum(max(own) for own in orders) + 1):
        before = len(chosen)
        for shape in _shapes(total, min(total, len(orders)), max(map(max, orders))):
            family = list(islice(_products(positions, shape), budget - len(chosen) + 1))
            if len(chosen) + len(family) <= budget:
                chosen += family
                totals += [total] * len(family)
        if len(chosen) == before:
            break
    factors = np.zeros((len(chosen), max(map(len, chosen), default=2)), dtype=np.intp)
    for row, term in zip(factors, chosen, strict=True):
        row[: len(term)] = term
    return factors, np.array(totals, dtype=int)


def _shapes(total: int, max_factors: int, max_order: int) -> list[tuple[int, ...]]:
    """The ways to write `total` as a sum of two or more orders, those with few factors first."""

    def partitions(rest: int, largest: int, room: int) -> Iterator[tuple[int, ...]]:
        if rest == 0:
            yield ()
        elif rest <= largest * room:
            for first in range(1, min(rest, largest) + 1):
                yield from ((first, *others) for others in partitions(rest - first, first, room - 1))

    return sorted((shape for shape in partitions(total, max_order, max_factors) if len(shape) > 1), key=len)


def _products(positions: list[dict[int, list[int]]], shape: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Every product whose factors come from different columns and have the orders in `shape`."""
    if not shape:
        yield ()
        return
    order, repeats = shape[0], shape.count(shape[0])
    for columns in combinations([c for c, own in enumerate(positions) if order in own], repeats):
        others = [{} if c in columns else own for c, own in enumerate(positions)]
        for tail in _products(others, shape[repeats:]):
            yield from (head + tail for head in product(*(positions[c][order] for c in columns)))
