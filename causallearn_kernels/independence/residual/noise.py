"""Whether one column is a function of another plus independent noise (Hoyer et al., 2009).

Unless the relation is linear and normal, that can hold in the causal direction only.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from causallearn_kernels.independence.residual.estimator import Fit
from causallearn_kernels.independence.residual.features import continuous_features
from causallearn_kernels.independence.residual.residuals import spread_of
from causallearn_kernels.independence.settings import Columns
from causallearn_kernels.independence.tester import Tester

# With fewer rows, a model passes for want of power.
MIN_ROWS = 100
# On more rows than this, the slightest misfit would fail both directions, so a sample is used.
MAX_ROWS = 5000
# Ties above this share of the rows cannot come from smooth noise.
MAX_TIED_SHARE = 0.05


def noise_pvalue(tester: Tester, cause: int, effect: int, others: Columns, enough: float) -> float:
    """The p-value for effect = f(cause, others) + noise, with noise independent of the cause. NaN if that is no
    model for these columns.

    A monotone change of the effect's scale can spoil the model, and so favour the wrong direction. Unless the
    p-value is `enough` already, the effect's normal scores get a try as well.
    """
    table = tester.table
    columns = (cause, effect, *others)
    complete = ~np.isnan(table.values[:, columns]).any(axis=1)
    if np.count_nonzero(complete) < MIN_ROWS:
        return np.nan
    if not complete.all():
        own = Tester(table.select(columns).sample(complete), tester.settings)
        return noise_pvalue(own, 0, 1, tuple(range(2, len(columns))), enough)

    estimator = tester.estimator
    if any(estimator.column(k).discrete or estimator.column(k).largest_share > MAX_TIED_SHARE for k in columns[:2]):
        return np.nan
    regression = estimator.regression(tester.canonical((cause, *others)), None, ())
    if regression.spare_rows < MIN_ROWS / 2:
        return np.nan
    unconditional = estimator.regression((), None, ())
    of_cause = estimator.residuals((cause,), (), (), unconditional)

    def pvalue(target: np.ndarray) -> float:
        coordinates = regression.coordinates(target[None])
        noise = regression.residuals(target, regression.choose_tiers(target[None], coordinates, 0.7)[0])
        values, _ = continuous_features(noise / spread_of(noise, table.rows), tester.settings)
        values = unconditional.residuals(values)
        values /= values.std(axis=1, keepdims=True) + 1e-9
        of_noise = replace(of_cause, values=values)
        return estimator.test(Fit((), (), (), (), unconditional, of_noise, of_cause))[1]

    column = estimator.column(effect)
    found = pvalue(column.scales[-1])
    if found >= enough:
        return found
    normal_scores = ndtri(np.cumsum(column.shares) - column.shares / 2).astype(np.float32)
    return max(found, pvalue(normal_scores[column.codes]))
