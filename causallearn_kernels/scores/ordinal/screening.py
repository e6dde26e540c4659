"""Rao's score statistic for every possible further parent, from the current fit and one matrix product."""

import numpy as np

from causallearn_kernels.scores.newton import diagonal, make_definite, solve
from causallearn_kernels.scores.ordinal.cells import Cells, Counter
from causallearn_kernels.scores.ordinal.likelihood import cell_terms, information
from causallearn_kernels.scores.ordinal.links import Link

# Rows go through in blocks that fit the processor's cache. Their dummies are kept up to this many bytes.
BLOCK_ROWS = 4096
KEPT_BYTES = 2**28
# Smaller weights count as zero, since subnormal numbers slow a product many times over.
NEGLIGIBLE = 1e-20
# Rounding in single precision is taken to hide this share of a dummy's information.
ROUNDING = 1e-5


class Screen:
    """Estimates by how much each variable would lower a model's deviance if it became a parent."""

    def __init__(self, counter: Counter, link: Link) -> None:
        self.counter, self.link = counter, link
        sizes = np.array(counter.sizes)
        self.groups = {size: np.flatnonzero(sizes == size) for size in sorted(set(counter.sizes) - {1})}
        self.dummy_count = int((sizes - 1).sum())
        self._kept: dict[int, np.ndarray] = {}

    @np.errstate(all="ignore")
    def statistics(self, cells: Cells, parameters: np.ndarray) -> np.ndarray:
        """g'(D - B'I^-1 B)^-1 g as models x variables, given one cell per row and the fitted parameters.

        g and D are the gradient and information of the new effects, I is that of the fitted parameters, and B the
        information between the two.
        """
        terms = cell_terms(cells, self.link, parameters)
        if not self.link.concave:  # The expected information is positive where the observed one need not be.
            difference = terms.upper_pull - terms.lower_pull
            terms = terms._replace(
                upper_weight=terms.upper_pull * difference, lower_weight=-terms.lower_pull * difference
            )
        loads = np.array([terms.lower_pull - terms.upper_pull, terms.upper_weight, terms.lower_weight], np.float32)
        loads[np.abs(loads) < NEGLIGIBLE] = 0
        loads = loads.reshape(3, cells.models, 1, -1)
        levels = [level.astype(np.uint8).reshape(cells.models, 1, -1) for level in cells.levels]
        sums = np.zeros((cells.models, parameters.shape[1] + 2, self.dummy_count))
        for first in range(0, self.counter.rows, BLOCK_ROWS):
            rows = slice(first, first + BLOCK_ROWS)
            loadings = _loadings(loads[..., rows], [level[..., rows] for level in levels], cells.shape)
            sums += (loadings @ self._dummies(first).T).reshape(sums.shape)
        whitening = np.linalg.inv(np.linalg.cholesky(make_definite(information(cells, terms))))
        sums[:, 2:] = whitening @ sums[:, 2:]

        statistics, start = np.zeros((cells.models, self.counter.width)), 0
        for size, variables in self.groups.items():
            own = sums[:, :, start : (start := start + len(variables) * (size - 1))]
            own = own.reshape(cells.models, -1, len(variables), size - 1).transpose(0, 2, 1, 3)
            slope, weight, shared = own[:, :, 0], own[:, :, 1], np.ascontiguousarray(own[:, :, 2:])
            curvature = -(shared.mT.copy() @ shared)
            diagonal(curvature)[:] += (1 + ROUNDING) * weight
            statistics[:, variables] = np.vecdot(slope, solve(make_definite(curvature), slope))
        return statistics

    def _dummies(self, first: int) -> np.ndarray:
        """The dummies of all variables in the block of rows that starts at `first`."""
        if first in self._kept:
            return self._kept[first]
        codes = self.counter.codes[:, first : first + BLOCK_ROWS]
        groups = [_is_level(codes[variables, None], size)[:, 1:] for size, variables in self.groups.items()]
        dummies = np.concatenate([group.reshape(-1, codes.shape[1]) for group in groups], dtype=np.float32)
        if (len(self._kept) + 1) * dummies.nbytes <= KEPT_BYTES:
            self._kept[first] = dummies
        return dummies


def _loadings(loads: np.ndarray, levels: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """What each row adds to g, to D and to B of a dummy that is 1 there, for one model after another."""
    slope, upper, lower = loads
    weight = upper + lower
    child, *parents = map(_is_level, levels, shape)
    with_cutpoints = -upper * child[:, :-1] - lower * child[:, 1:]
    loadings = np.concatenate([slope, weight, with_cutpoints, *(weight * parent[:, 1:] for parent in parents)], 1)
    return loadings.reshape(-1, loadings.shape[2])


def _is_level(levels: np.ndarray, size: int) -> np.ndarray:
    return levels == np.arange(size, dtype=np.uint8)[:, None]
