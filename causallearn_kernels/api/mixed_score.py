"""The score for any table, under the reading that the table calls for."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from causallearn_kernels.api.keywords import lists_its_options
from causallearn_kernels.api.score_problem import read_family
from causallearn_kernels.data.options import check_choice, check_positive
from causallearn_kernels.data.table import Levels, Table, Types, as_table
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.scores.mixed.score import AnswerScore
from causallearn_kernels.scores.mixed.traits import TraitScore, estimate_traits, may_be_traits, unordered_columns

Reading = Literal["auto", "answers", "traits"]

# A longer table is sampled. Beyond this, more rows mostly turn the models' slight misfit into edges.
SAMPLE_ROWS = 50_000
# The sample grows until it holds this many rows away from each column's commonest value, or this many cells.
RARE_ROWS, MAX_CELLS = 200, 10_000_000
# So many rows are ample for a second opinion on the arrows of another score.
JUDGED_ROWS = 20_000
MIN_ROWS = 10


def mixed_score(
    table: Table, penalty: float = 1.0, reading: Reading = "auto", rows: int = SAMPLE_ROWS
) -> AnswerScore | TraitScore:
    """The score of the table, or of a sample of about so many `rows`. Node k is column k."""
    penalty, reading = check_positive("penalty", penalty), check_choice("reading", reading, get_args(Reading))
    if table.rows < MIN_ROWS:
        raise ValueError(f"The score needs at least {MIN_ROWS} rows, and the data has {table.rows}. Collect more.")
    if table.rows > (most := min(rows, MAX_CELLS // table.width)):
        rarest = min(filter(None, map(_rows_off_the_mode, table.values.T)), default=table.rows)
        size = min(max(most, RARE_ROWS * table.rows // rarest), MAX_CELLS // table.width, table.rows)
        table = table.sample(np.sort(np.random.default_rng(0).choice(table.rows, size, replace=False)))
    if reading == "traits" and (unordered := unordered_columns(table)):
        raise ValueError(f"Column {unordered[0]!r} has no order, so it shows no trait. Give its levels=, or drop it.")
    if reading == "traits" or (reading == "auto" and may_be_traits(table)):
        traits = estimate_traits(table)
        if reading == "traits" or traits.fit:
            return TraitScore(traits, penalty)
    return AnswerScore(table, penalty)


def _rows_off_the_mode(values: np.ndarray) -> int:
    observed = values[~np.isnan(values)]
    glance = pd.Series(observed[:: len(observed) // 1000 + 1])
    return int(np.count_nonzero(observed != glance.mode()[0])) if len(observed) else 0


class MixedScore:
    """The score of `discover`: -2 log marginal likelihood of a column given its parents, and a penalty for each edge.

    Parameters
    ----------
    data
        A table of continuous, count, yes/no, ordinal and nominal columns, with or without missing cells.
    penalty, reading, node_names, types, levels
        As in `discover`.

    Attributes
    ----------
    names, reading
        The columns, and whether the "answers" or the "traits" behind them are taken as the causes.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("nonlinear", graph=[("dose", "relief")], rows=500)
    >>> score = ck.MixedScore(data)
    >>> score.cost("relief", ["dose"]) < score.cost("relief")
    True
    >>> score.model("relief", ["dose"])
    'additive'
    """

    @lists_its_options
    def __init__(
        self,
        data: Any,
        *,
        penalty: float = 1.0,
        reading: Reading = "auto",
        node_names: Sequence[Any] | None = None,
        types: Types = None,
        levels: Levels = None,
    ) -> None:
        table = as_table(data, node_names=node_names, types=types, levels=levels)
        order = table.canonical_order()
        with one_blas_thread():
            self._score = mixed_score(table.select(order), penalty, reading)
        self._labels, self._node = table.labels, np.argsort(order).tolist()
        self.names, self.reading = table.names, self._score.reading

    def cost(self, child: Any, parents: Any = ()) -> float:
        """The cost of `child` given `parents`, by label or position, on the scale of BIC. Smaller is better."""
        with one_blas_thread():
            return float(self._score.costs([self._family(child, parents)])[0])

    def model(self, child: Any, parents: Any = ()) -> str:
        """The name of the model that has this cost."""
        self.cost(child, parents)
        return self._score.model(self._family(child, parents))

    def _family(self, child: Any, parents: Any) -> tuple[int, tuple[int, ...]]:
        column, given = read_family(self._labels, child, parents)
        return self._node[column], tuple(sorted(self._node[k] for k in given))
