"""Parents merged into bundles, so that a model with very many cells needs fewer passes over them.

The information takes a pass for each pair of parents. Three five-level parents are also one parent with 125 levels,
whose effects are a fixed linear function of theirs.
"""

from itertools import pairwise
from math import prod

import numpy as np
from scipy.linalg import block_diag

from causallearn_kernels.scores.ordinal.cells import Cells

# The table of two bundles has at most this many entries per cell, or it would cost more than the passes it saves.
ENTRIES_PER_CELL = 0.15


def bundle(cells: Cells) -> Cells:
    """The same models, with neighbouring parents merged where that pays."""
    largest, starts = (ENTRIES_PER_CELL * len(cells.counts) / cells.models) ** 0.5, [1]
    for position in range(2, len(cells.shape)):
        if prod(cells.shape[starts[-1] : position + 1]) > largest:
            starts.append(position)
    if len(starts) == len(cells.shape) - 1:
        return cells

    levels, shape, maps = [cells.levels[0]], [cells.shape[0]], []
    for first, stop in pairwise([*starts, len(cells.shape)]):
        sizes, merged = cells.shape[first:stop], cells.levels[first]
        for position in range(first + 1, stop):
            merged = merged * cells.shape[position] + cells.levels[position]
        own = np.indices(sizes).reshape(len(sizes), -1)[:, 1:]
        levels.append(merged)
        shape.append(prod(sizes))
        maps.append(np.hstack([np.eye(size)[level, 1:] for size, level in zip(sizes, own, strict=True)]))
    return Cells(cells.model, levels, cells.counts, tuple(shape), cells.models, block_diag(*maps))
