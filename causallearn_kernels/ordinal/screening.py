"""Rao's score statistic for every possible further parent, from the current fit and one matrix product."""

from functools import cached_property

import numpy as np

from causallearn_kernels.ordinal.cells import Cells, Counter
from causallearn_kernels.ordinal.likelihood import (
    Terms,
    blocks,
    cell_terms,
    diagonal,
    information,
    make_definite,
    solve,
)
from causallearn_kernels.ordinal.links import Link

# The dummies of all variables are made for this many entries at a time, and kept if that is all of them.
DUMMY_ENTRIES = 2**25
# Rounding in single precision is taken to hide this share of a dummy's information.
ROUNDING = 1e-5


class Screen:
    """Estimates by how much each variable would lower a model's deviance if it became a parent."""

    def __init__(self, counter: Counter, link: Link) -> None:
        self.counter, self.link = counter, link
        sizes = np.array(counter.sizes)
        self.groups = {size: np.flatnonzero(sizes == size) for size in sorted(set(counter.sizes) - {1})}
        self.block_rows = max(1, DUMMY_ENTRIES // int((sizes - 1).sum()))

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
        whitening = np.linalg.inv(np.linalg.cholesky(make_definite(information(cells, terms))))
        sums = sum(
            self._loadings(cells, terms, whitening, rows) @ self._dummies(rows).T
            for rows in (slice(k, k + self.block_rows) for k in range(0, self.counter.rows, self.block_rows))
        )
        sums = np.reshape(sums, (cells.models, parameters.shape[1] + 2, -1)).astype(float)

        statistics, start = np.zeros((cells.models, self.counter.width)), 0
        for size, variables in self.groups.items():
            own = sums[:, :, start : (start := start + len(variables) * (size - 1))]
            own = own.reshape(cells.models, -1, len(variables), size - 1).transpose(0, 2, 1, 3)
            slope, weight, shared = own[:, :, 0], own[:, :, 1], np.ascontiguousarray(own[:, :, 2:])
            curvature = -(shared.mT.copy() @ shared)
            diagonal(curvature)[:] += (1 + ROUNDING) * weight
            statistics[:, variables] = np.vecdot(slope, solve(make_definite(curvature), slope))
        return statistics

    def _loadings(self, cells: Cells, terms: Terms, whitening: np.ndarray, rows: slice) -> np.ndarray:
        """What each row adds to g, to D and to the whitened B of a dummy that is 1 there."""

        def part(values: np.ndarray) -> np.ndarray:
            return values.reshape(cells.models, 1, -1)[:, :, rows]

        def is_level(position: int) -> np.ndarray:
            return part(cells.levels[position]) == np.arange(cells.shape[position])[:, None]

        upper, lower, child = part(terms.upper_weight), part(terms.lower_weight), is_level(0)
        weight = upper + lower
        shared = [-upper * child[:, :-1] - lower * child[:, 1:]]
        shared += [weight * is_level(position)[:, 1:] for position in range(1, len(blocks(cells.shape)))]
        slope = part(terms.lower_pull) - part(terms.upper_pull)
        loadings = np.concatenate([slope, weight, whitening @ np.concatenate(shared, 1)], 1, dtype=np.float32)
        loadings[np.abs(loadings) < 1e-20] = 0  # Subnormal numbers would slow the product many times over.
        return loadings.reshape(-1, loadings.shape[2])

    def _dummies(self, rows: slice) -> np.ndarray:
        return self._all_dummies if self.block_rows >= self.counter.rows else self._make_dummies(rows)

    @cached_property
    def _all_dummies(self) -> np.ndarray:
        return self._make_dummies(slice(None))

    def _make_dummies(self, rows: slice) -> np.ndarray:
        codes = self.counter.codes[:, rows]
        dummies = [codes[variables, None] == np.arange(1, size)[:, None] for size, variables in self.groups.items()]
        return np.concatenate([d.reshape(-1, codes.shape[1]) for d in dummies], dtype=np.float32)
