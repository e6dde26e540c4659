"""Whether a conditional test that found no dependence could have found one. If not, it must remove no edge."""

import numpy as np

from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.early_stopping import EarlyStoppingTester
from causallearn_kernels.independence.settings import Columns
from causallearn_kernels.independence.tester import NoVariationError, TooFewRowsError

# A p-value below this shows power by itself.
REJECTED = 1e-3
# Z nearly determines a column if it leaves less than this share of its variance.
NEARLY_DETERMINED = 0.01
# A test is blind if an effect of one standard deviation would give a squared t-statistic below this.
BLIND = 2.0


def pvalue_with_power(tester: EarlyStoppingTester, table: Table, x: Columns, y: Columns, z: Columns) -> float:
    """The p-value. Raises TooFewRowsError or NoVariationError for a large one that the test was bound to give."""
    pvalue = tester.pvalue(x, y, z)
    if not z or pvalue < REJECTED:
        return pvalue

    def names(columns: Columns) -> str:
        return ", ".join(repr(table.names[k]) for k in columns)

    rows, without_z = complete_rows(table, x + y + z), complete_rows(table, x + y)
    if rows < without_z / 2:
        # The logarithm of a p-value grows in proportion to the rows.
        marginal = max(tester.pvalue(x, y, ()), 1e-300)
        if marginal < REJECTED < marginal ** (rows / without_z):
            raise TooFewRowsError(f"{names(x + y + z)} have {rows} complete rows together, too few for a test")

    left = {x: tester.unexplained(x, z, y), y: tester.unexplained(y, z, x)}
    for end, other in ((x, y), (y, x)):
        blind = rows * left[end] < BLIND * left[other]
        if left[end] < NEARLY_DETERMINED and (blind or _stands_in(tester, end, other, z, pvalue)):
            raise NoVariationError(f"{names(end)} is nearly determined by {names(z)}", rows)
    return pvalue


def _stands_in(tester: EarlyStoppingTester, x: Columns, y: Columns, z: Columns, pvalue: float) -> bool:
    """Whether x can take the place of a member of Z, which y then needs even less than it needs x.

    The two would remove each other's edge to y. This way the likelier one stays.
    """
    for k in z:
        swapped = tuple(sorted({*z, *x} - {k}))
        try:
            if tester.unexplained((k,), swapped, y) < NEARLY_DETERMINED and tester.pvalue((k,), y, swapped) > pvalue:
                return True
        except (TooFewRowsError, NoVariationError):
            continue  # That test removes no edge.
    return False


def complete_rows(table: Table, columns: Columns) -> int:
    return int(np.count_nonzero(~np.isnan(table.values[:, columns]).any(axis=1)))
