"""Missing cells filled from similar rows, so that all families can be compared on the same rows.

This is predictive mean matching by chained equations (Little, 1988). The filled cells only guide a search: each edge
and arrow must then stand on the rows in which its columns were observed.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from causallearn_kernels.basis.expansion import Expansion
from causallearn_kernels.data.screening import constant_columns
from causallearn_kernels.data.table import Table

SWEEPS = 4
# Each column is seen through its first functions, and predicted from the functions most related to those.
FUNCTIONS, PREDICTORS = 4, 60
# A cell takes the value of one of this many rows with the nearest predictions.
DONORS = 5


def filled(table: Table) -> Table:
    """The table with an observed value of its column in each missing cell."""
    missing = np.isnan(table.values)
    if not missing.any():
        return table
    rng, constant = np.random.default_rng(0), constant_columns(table)
    values, functions = table.values.copy(order="F"), np.zeros((table.width, FUNCTIONS, table.rows), np.float32)
    values[:, constant] = 0
    gaps = {}
    for k in sorted(set(range(table.width)) - set(constant)):
        own = Expansion(values[:, k], table.kinds[k]).leading(FUNCTIONS)
        functions[k, : len(own)] = own
        if missing[:, k].any():
            gaps[k] = np.flatnonzero(missing[:, k]), np.flatnonzero(~missing[:, k])
            functions[k][:, missing[:, k]] = 0
    everything = functions.reshape(-1, table.rows)

    for k, (lacking, observed) in list(gaps.items()) * SWEEPS:
        targets = functions[k] * ~missing[:, k]
        relation = np.square(everything @ targets.T).sum(axis=1)
        relation[k * FUNCTIONS : (k + 1) * FUNCTIONS] = 0
        chosen = np.argsort(-relation, kind="stable")[: min(PREDICTORS, 1 + len(observed) // 10)]
        design = everything[chosen] * (relation[chosen, None] > 0)
        seen = design[:, observed] - design[:, observed].mean(axis=1, keepdims=True)
        weights = np.linalg.solve(seen @ seen.T + len(seen) * np.eye(len(seen)) / 4, seen @ targets[:, observed].T)
        predictions = design.T @ weights + rng.normal(0, 1e-3, (table.rows, FUNCTIONS))  # The noise breaks ties.
        count = min(DONORS, len(observed))
        nearest = KDTree(predictions[observed]).query(predictions[lacking], range(1, count + 1), eps=0.5)[1]
        donors = observed[nearest[np.arange(len(lacking)), rng.integers(count, size=len(lacking))]]
        functions[k][:, lacking], values[lacking, k] = functions[k][:, donors], values[donors, k]
    return replace(table, values=values)
