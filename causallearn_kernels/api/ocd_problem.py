"""What `ocd` and `ges` share: from a table and options to the score that a search is handed."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from causallearn_kernels.data.discretisation import Discretised, discretise, refuse_unordered
from causallearn_kernels.data.table import Table
from causallearn_kernels.host.scores import CONTINUOUS_SCORES, HostScore, ScoreFunction, score_name
from causallearn_kernels.ordinal.score import OrdinalScore
from causallearn_kernels.search.families import LocalScore

OCD_SCORE_NAMES = ("local_score_ocd", "local_score_OCD")


class Problem(NamedTuple):
    """Node k of `score` is column `order[k]`. The order depends on content alone, so ties ignore the user's order."""

    score: LocalScore
    order: list[int]
    data: Discretised


def is_ocd_score(score_func: Any) -> bool:
    return score_func is None or score_func == OCD_SCORE_NAMES[1] or score_name(score_func) in OCD_SCORE_NAMES


def make_problem(
    table: Table, bins: int | None, score_func: ScoreFunction | None, parameters: Any = None, **model: Any
) -> Problem:
    """The OCD score with the options `model`, or else `score_func` with `parameters`, on a complete table."""
    if score_func is None:
        refuse_unordered(table)
    data = discretise(table, bins)
    content = [(np.bincount(column).tolist(), column.tobytes()) for column in data.codes]
    order = sorted(range(table.width), key=lambda k: (content[k], table.names[k]))
    if score_func is None:
        return Problem(OrdinalScore(data.codes[order], **model), order, data)
    if score_name(score_func) in CONTINUOUS_SCORES and bins is None:
        return Problem(HostScore(score_func, table.values, parameters, order), order, replace(data, cuts={}))
    return Problem(HostScore(score_func, data.codes.T.astype(np.int64), parameters, order), order, data)
