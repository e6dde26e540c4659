"""Parents merged into bundles, so that a model with very many cells needs fewer passes over them.

The information takes a pass for each pair of parents. Three five-level parents are also one parent with 125 levels,
whose effects are a fixed linear function of theirs.
"""

from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from causallearn_kernels.scores.ordinal.cells import Cells

# The table of two bundles has at most this many entries per cell, or it would cost more than the passes it saves.
ENTRIES_PER_CELL = 0.15


class Design(NamedTuple):
    """The linear map from a model's parameters to those of its bundles. None is the identity."""

    matrix: np.ndarray | None = None

    def expand(self, parameters: np.ndarray) -> np.ndarray:
        return parameters if self.matrix is None else parameters @ self.matrix.T

    def reduce(self, vectors: np.ndarray) -> np.ndarray:
        """From gradients by the bundles' parameters to gradients by the model's."""
        return vectors if self.matrix is None else vectors @ self.matrix

    def reduce_both(self, matrices: np.ndarray) -> np.ndarray:
        return matrices if self.matrix is None else self.matrix.T @ matrices @ self.matrix

    def of_effects(self, cutpoints: int) -> "Design":
        return self if self.matrix is None else Design(self.matrix[cutpoints:, cutpoints:])


def bundle(cells: Cells) -> tuple[Cells, Design]:
    """The same cells with neighbouring parents merged where that pays, and the map between the parameters."""
    largest, starts = (ENTRIES_PER_CELL * len(cells.counts) / cells.models) ** 0.5, [1]
    for position in range(2, len(cells.shape)):
        if prod(cells.shape[starts[-1] : position + 1]) > largest:
            starts.append(position)
    if len(starts) == len(cells.shape) - 1:
        return cells, Design()

    levels, shape, maps = [cells.levels[0]], [cells.shape[0]], [np.eye(cells.shape[0] - 1)]
    for first, stop in pairwise([*starts, len(cells.shape)]):
        sizes, merged = cells.shape[first:stop], cells.levels[first]
        for position in range(first + 1, stop):
            merged = merged * cells.shape[position] + cells.levels[position]
        own = np.indices(sizes).reshape(len(sizes), -1)[:, 1:]
        levels.append(merged)
        shape.append(prod(sizes))
        maps.append(np.hstack([np.eye(size)[level, 1:] for size, level in zip(sizes, own, strict=True)]))
    return Cells(cells.model, levels, cells.counts, tuple(shape), cells.models), Design(block_diag(*maps))
