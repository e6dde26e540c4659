"""The parts of the test, their shares of the significance level, and their combination into one p-value."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from causallearn_kernels.basis.regression import Regression
from causallearn_kernels.basis.tuning import Tuning
from causallearn_kernels.independence.nulls import combined_pvalue
from causallearn_kernels.independence.residual.cells import Cells, hsic_pvalue
from causallearn_kernels.independence.residual.features import DIRECT, eigenfunctions
from causallearn_kernels.independence.residual.products import Modifiers, chi_square_pvalues, product_deviances
from causallearn_kernels.independence.residual.residuals import Residuals
from causallearn_kernels.independence.settings import Settings


class Given:
    """What the statistic needs of a conditioning set."""

    def __init__(self, regression: Regression) -> None:
        self.columns = columns = regression.basis.columns
        self.modifiers = Modifiers(regression) if columns else None
        self.whole, self.cells = Cells((), regression), Cells(columns, regression)

    @property
    def nbytes(self) -> int:
        return self.whole.nbytes + self.cells.nbytes + (self.modifiers.nbytes if self.modifiers else 0)


class Sum(NamedTuple):
    """An HSIC of some features of X and Y."""

    x: range
    y: range
    cells: Cells
    share: float


def combined_test(x: Residuals, y: Residuals, z: Given, settings: Settings) -> tuple[float, float]:
    """The statistic and its p-value."""
    tuning = settings.tuning
    sums = _sums(x, y, z, tuning)
    modifiers = len(z.modifiers.variances) if z.modifiers else 0
    singles = _product_shares(x.orders, y.orders, x.contrasts * y.contrasts > 1, modifiers, settings)
    shares = np.concatenate([singles, [part.share for part in sums]])
    shares /= shares.sum()
    deviances = product_deviances(x, y, z.modifiers, tuning)
    statistic = float(deviances @ singles / singles.sum()) / x.rows
    pvalues = np.concatenate(
        [chi_square_pvalues(deviances), [hsic_pvalue(x, y, *part[:3], tuning.sandwich) for part in sums]]
    )
    return statistic, combined_pvalue(pvalues, shares)


def _sums(x: Residuals, y: Residuals, z: Given, tuning: Tuning) -> list[Sum]:
    of_x, of_y, sums = range(x.contrasts), range(y.contrasts), []
    if x.contrasts * y.contrasts > 1:
        sums.append(Sum(of_x, of_y, z.whole, tuning.table_share))
        # Groups may differ in the spread of a continuous variable, too.
        if x.orders[x.contrasts :][:1] == (2,) and y.contrasts > 1:
            sums.append(
                Sum(
                    range(x.contrasts, x.orders.count(1) + x.orders.count(2)),
                    of_y,
                    z.whole,
                    tuning.table_share * tuning.order_shares[1],
                )
            )
        if y.orders[y.contrasts :][:1] == (2,) and x.contrasts > 1:
            sums.append(
                Sum(
                    of_x,
                    range(y.contrasts, y.orders.count(1) + y.orders.count(2)),
                    z.whole,
                    tuning.table_share * tuning.order_shares[1],
                )
            )
    if len(z.cells.sizes) > 1:
        share = tuning.table_share if z.cells.exact else tuning.cell_share
        sums.append(Sum(of_x, of_y, z.cells, share * len(z.cells.rows) / x.rows))
    return [part for part in sums if part.share]


@lru_cache(maxsize=256)
def _product_shares(
    x: tuple[int, ...], y: tuple[int, ...], table: bool, modifiers: int, settings: Settings
) -> np.ndarray:
    """Each pair of orders has a share, which its products split. A wider kernel favours the smooth ones."""
    tuning = settings.tuning
    spectra = [
        np.array(eigenfunctions(*kernel)[1]) for kernel in ((settings.kernel, settings.width), ("gaussian", 1.0))
    ]
    by_order = np.r_[tuning.direct_share, tuning.order_shares * np.sqrt(spectra[0] / spectra[1])]
    of_x, of_y = (np.minimum(orders, len(by_order) - 1) for orders in (x, y))
    shares = np.outer(
        *(by_order[orders] / np.bincount(orders)[orders] ** (orders != DIRECT) for orders in (of_x, of_y))
    )
    shares[np.logical_and.outer(of_x == DIRECT, of_y != 1) | np.logical_and.outer(of_x != 1, of_y == DIRECT)] = 0
    plain = shares[0, 0]
    if table:
        shares *= tuning.beside_table
        if x.count(1) * y.count(1) == 1:
            shares[0, 0] = plain
    return np.r_[shares.ravel(), np.full(modifiers, plain * tuning.modifier_share / max(modifiers, 1))]
