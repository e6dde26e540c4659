"""What `ocd` and `ges` share: from a table and options to the score that a search is handed."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from causallearn_kernels.data.discretisation import Discretised, discretise, refuse_unordered
from causallearn_kernels.data.table import Table, as_table
from causallearn_kernels.host.scores import CONTINUOUS_SCORES, HostScore, ScoreFunction
from causallearn_kernels.scores.local import LocalScore
from causallearn_kernels.scores.ordinal.score import OrdinalScore

# A search weighs every pair of columns, and screening holds a block of rows of every level's dummy.
MAX_COLUMNS = 1000
MAX_TOTAL_LEVELS = 12_000
# The host's GES rebuilds its graph at every step, so its time grows with about the fourth power of the columns.
MAX_GES_COLUMNS = 100


class Problem(NamedTuple):
    """Node k of `score` is column `order[k]`. The order depends on content alone, so ties ignore the user's order."""

    score: LocalScore
    order: list[int]
    data: Discretised


def read_table(data: Any, search: str, **typing: Any) -> Table:
    """The table for a search, refused at once if it is too wide."""
    table = as_table(data, **typing)
    if search == "ges" and table.width > MAX_GES_COLUMNS:
        raise ValueError(f"GES takes at most {MAX_GES_COLUMNS} columns, not {table.width}. Use ck.ocd's own search.")
    if table.width > MAX_COLUMNS:
        raise ValueError(
            f"OCD takes at most {MAX_COLUMNS:,} columns, not {table.width:,}. Select some, or use ck.ocd_pair."
        )
    return table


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
