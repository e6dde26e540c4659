"""What `ocd` and `ges` share: from a table and options to the score that a search is handed."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from causallearn_kernels.data.discretisation import Discretised, discretise, refuse_unordered
from causallearn_kernels.data.table import Table
from causallearn_kernels.host.scores import CONTINUOUS_SCORES, HostScore, ScoreFunction
from causallearn_kernels.scores.local import LocalScore
from causallearn_kernels.scores.ordinal.score import OrdinalScore

# Screening holds a block of rows of every level's dummy.
MAX_TOTAL_LEVELS = 12_000


class Problem(NamedTuple):
    """Node k of `score` is column `order[k]`. The order depends on content alone, so ties ignore the user's order."""

    score: LocalScore
    order: list[int]
    data: Discretised


def make_problem(
    table: Table, bins: int | None, score_func: ScoreFunction | None, parameters: Any = None, **model: Any
) -> Problem:
    """The OCD score with the options `model`, or else `score_func` with `parameters`, on a complete table."""
    if score_func is None:
        refuse_unordered(table)
    data = discretise(table, bins)
    if (total := sum(map(len, data.labels))) > MAX_TOTAL_LEVELS:
        raise ValueError(
            f"OCD takes at most {MAX_TOTAL_LEVELS:,} levels over all columns, not {total:,}. Merge them with bins=."
        )
    order = replace(table, values=data.codes.T.astype(float)).canonical_order()
    if score_func is None:
        return Problem(OrdinalScore(data.codes[order], **model), order, data)
    if score_func in CONTINUOUS_SCORES and bins is None:
        return Problem(HostScore(score_func, table.values, parameters, order), order, replace(data, cuts={}))
    return Problem(HostScore(score_func, data.codes.T.astype(np.int64), parameters, order), order, data)
