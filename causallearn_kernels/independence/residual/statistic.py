"""The parts of the test, their shares of the significance level, and their combination into one p-value."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from causallearn_kernels.basis.regression import Regression
from causallearn_kernels.basis.tuning import Tuning
from causallearn_kernels.independence.nulls import combined_pvalue
from causallearn_kernels.independence.residual.cells import Cells, Contrasts, hsic_pvalue
from causallearn_kernels.independence.residual.features import DIRECT, eigenfunctions
from causallearn_kernels.independence.residual.products import Modifiers, product_tests
from causallearn_kernels.independence.residual.residuals import Residuals
from causallearn_kernels.independence.settings import Settings


class Given:
    """What the statistic needs of a conditioning set."""

    def __init__(self, regression: Regression) -> None:
        self.regression, columns = regression, regression.basis.columns
        self.modifiers = Modifiers(regression) if columns else None
        discrete = [column for column in columns if column.saturated]
        self.strata = Cells(discrete, regression) if discrete else None

    @property
    def nbytes(self) -> int:
        return (
            self.regression.nbytes + 24 * self.regression.basis.rows + (self.modifiers.nbytes if self.modifiers else 0)
        )

    @cached_property
    def whole(self) -> Cells:
        return Cells((), self.regression)


class Sum(NamedTuple):
    """An HSIC of some features of X and Y, and its share."""

    x: Contrasts
    y: Contrasts
    cells: Cells
    share: float


def combined_test(
    x: Residuals, y: Residuals, z: Given, settings: Settings, as_labels: tuple[Residuals, Residuals] | None = None
) -> tuple[float, float]:
    """The statistic and its p-value. `as_labels` has X and Y again, with numbers that may be codes read as labels."""
    tuning = settings.tuning
    sums = _sums(x, y, z, tuning)
    if as_labels:
        of_x, of_y = (Contrasts(side, 0, side.contrasts) for side in as_labels)
        sums.append(Sum(of_x, of_y, z.whole, tuning.code_share))
    sums = [part for part in sums if part.share]
    modifiers = z.modifiers.counts if z.modifiers else (0, 0)
    product_shares = _product_shares(x.orders, y.orders, x.contrasts * y.contrasts > 1, modifiers, settings)
    shares = np.concatenate([product_shares, [part.share for part in sums]])
    deviances, pvalues = product_tests(x, y, z.modifiers, tuning)
    pvalues = np.concatenate([pvalues, [hsic_pvalue(*part[:3], tuning.sandwich) for part in sums]])
    statistic = float(deviances @ product_shares / product_shares.sum()) / x.rows
    return statistic, combined_pvalue(pvalues, shares / shares.sum())


def _sums(x: Residuals, y: Residuals, z: Given, tuning: Tuning) -> list[Sum]:
    of_x, of_y, sums = Contrasts(x, 0, x.contrasts), Contrasts(y, 0, y.contrasts), []
    if x.contrasts * y.contrasts > 1:
        sums.append(Sum(of_x, of_y, z.whole, tuning.table_share))
    for groups, other in ((of_x, y), (of_y, x)):  # Groups may differ in the spread of a continuous variable, too.
        if groups.stop > 1 and other.contrasts < len(other.orders):
            spread = Contrasts(other, other.contrasts, other.contrasts + other.orders.count(2))
            sums.append(Sum(groups, spread, z.whole, tuning.table_share * tuning.order_shares[1]))
    if z.strata and len(z.strata.sizes) > 1:
        # Where X and Y are discrete too, this is the classical chi-square test.
        classical = z.strata.exact and x.contrasts + y.contrasts == len(x.orders + y.orders)
        share = tuning.table_share if classical else tuning.strata_share
        sums.append(Sum(of_x, of_y, z.strata, share * len(z.strata.rows) / x.rows))
    return sums


@lru_cache(maxsize=256)
def _product_shares(
    x: tuple[int, ...], y: tuple[int, ...], table: bool, modifiers: tuple[int, int], settings: Settings
) -> np.ndarray:
    """Each pair of orders has a share, which its products split. A wider kernel favours the smooth ones."""
    tuning = settings.tuning
    widened = np.divide(eigenfunctions(settings.kernel, settings.width)[1], eigenfunctions("gaussian", 1.0)[1])
    by_order = np.r_[tuning.direct_share, tuning.order_shares * np.sqrt(widened)]
    of_x, of_y = (np.minimum(orders, len(by_order) - 1) for orders in (x, y))
    shares = np.outer(*(by_order[own] / np.bincount(own)[own] ** (own != DIRECT) for own in (of_x, of_y)))
    # A direct feature keeps more of Z in it, so only the other's best-fitted feature is a safe partner.
    shares[np.logical_and.outer(of_x == DIRECT, of_y != 1) | np.logical_and.outer(of_x != 1, of_y == DIRECT)] = 0
    first = shares[0, 0]
    if table:
        shares *= tuning.beside_table
        shares[0, 0] = first if x.count(1) == y.count(1) == 1 else shares[0, 0]
    modified = np.repeat(first * np.divide(tuning.modifier_shares, np.maximum(modifiers, 1)), modifiers)
    return np.concatenate([shares.ravel(), modified])
