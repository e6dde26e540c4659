"""The OCD score of one node, and the fitted model behind it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causallearn_kernels.api.keywords import lists_its_options
from causallearn_kernels.api.score_problem import read_family
from causallearn_kernels.data.discretisation import complete_rows, discretise, refuse_unordered
from causallearn_kernels.data.table import Levels, Types, as_table
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.scores.ordinal.likelihood import log_probabilities
from causallearn_kernels.scores.ordinal.links import LINKS, LinkName
from causallearn_kernels.scores.ordinal.score import Criterion, OrdinalScore


@dataclass(frozen=True, eq=False)
class NodeFit:
    """The fitted model P(child <= level l) = F(cutpoints[l] - the sum of the parents' effects).

    Attributes
    ----------
    levels
        The child's levels, lowest first. A level of a column that was cut is its (lowest, highest) value.
    effects
        For each parent, a Series with the effect of each of its levels. The first is zero.
    parameters
        How many free parameters the model has.
    """

    child: str
    link: str
    levels: tuple[Hashable, ...]
    cutpoints: np.ndarray
    effects: dict[str, pd.Series]
    log_likelihood: float
    parameters: int
    bic: float
    _level_of: dict[str, dict[Hashable, int] | np.ndarray] = field(repr=False)

    def predict(self, data: pd.DataFrame | Mapping[Any, Any]) -> pd.DataFrame:
        """The probability of each level of the child, for each row of parents' values as they were in the data."""
        frame = pd.DataFrame(data).rename(columns=str)
        eta = np.zeros(len(frame))
        for parent in self.effects:
            if parent not in frame:
                raise ValueError(f"The parent {parent!r} is not among the columns {list(frame.columns)}.")
            eta += self._effect(parent, frame[parent])
        probabilities = np.exp(log_probabilities(LINKS[self.link], self.cutpoints, eta))
        return pd.DataFrame(probabilities, index=frame.index, columns=_index(self.levels))

    def _effect(self, parent: str, values: pd.Series) -> np.ndarray:
        effects, known = self.effects[parent], values.notna().to_numpy()
        level_of = self._level_of[parent]
        if isinstance(level_of, dict):
            found = np.array([level_of.get(value, -1) for value in values[known]], dtype=int)
        else:
            found = np.searchsorted(level_of, values[known].to_numpy(dtype=float))
        if (found < 0).any():
            raise ValueError(
                f"The model has no effect for {parent!r} = {values[known].iloc[found.argmin()]!r}, which was not in "
                f"its data. The levels are {list(effects.index)}."
            )
        effect = np.full(len(values), np.nan)
        effect[known] = effects.to_numpy()[found]
        return effect


class OCDScore:
    """The score of ordinal causal discovery: the BIC of a cumulative-link model of a column given its parents.

    Parameters
    ----------
    data
        A DataFrame or array of ordinal, binary or continuous columns. Only complete rows are used.
    link
        "probit", "logit", "cloglog", "loglog" or "cauchit".
    bins
        Columns with more distinct values than this are cut at quantiles. None cuts only continuous columns, into 5.
    criterion
        "bic" pays log(rows) for each parameter, and "aic" pays 2.
    penalty
        A multiplier of that penalty.
    node_names, types, levels
        As in `ocd`.

    Attributes
    ----------
    names, rows, cuts
        The columns, the number of complete rows, and the cuts of each column that was cut.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data = {"dose": [1, 2, 3] * 20, "relief": [1, 1, 2, 1, 2, 3, 2, 3, 3, 1, 2, 3] * 5}
    >>> score = ck.OCDScore(data)
    >>> score.bic("relief", ["dose"]) < score.bic("relief")
    True
    >>> score.fit("relief", ["dose"]).predict({"dose": [3]}).round(2)
          1     2     3
    0  0.01  0.23  0.76
    """

    @lists_its_options
    def __init__(
        self,
        data: Any,
        link: LinkName = "probit",
        *,
        bins: int | None = None,
        criterion: Criterion = "bic",
        penalty: float = 1.0,
        node_names: Sequence[Any] | None = None,
        types: Types = None,
        levels: Levels = None,
    ) -> None:
        table = as_table(data, node_names=node_names, types=types, levels=levels)
        refuse_unordered(table)
        self._data = discretise(complete_rows(table), bins)
        self._score = OrdinalScore(self._data.codes, link, criterion, penalty)
        self.link, self.names, self.rows, self.cuts = link, table.names, self._data.table.rows, self._data.cuts

    def bic(self, child: Any, parents: Any = ()) -> float:
        """The score of `child` given `parents`, by name or position. Smaller is better."""
        family = read_family(self._data.table.labels, child, parents)
        with one_blas_thread():
            return float(self._score.costs([family])[0])

    def fit(self, child: Any, parents: Any = ()) -> NodeFit:
        """The model of `child` given `parents`: cutpoints, effects, log-likelihood and predicted probabilities."""
        node, given = family = read_family(self._data.table.labels, child, parents)
        with one_blas_thread():
            height, cutpoints, effects = self._score.estimate(family)
        labels = self._data.labels
        return NodeFit(
            child=self.names[node],
            link=self.link,
            levels=labels[node],
            cutpoints=cutpoints,
            effects={self.names[k]: pd.Series(b, _index(labels[k])) for k, b in zip(given, effects, strict=True)},
            log_likelihood=height,
            parameters=sum(len(labels[k]) - 1 for k in (node, *given)),
            bic=-2 * height + self._score.penalty(family),
            _level_of={self.names[k]: self._data.level_of(k) for k in given},
        )


def _index(labels: Sequence[Hashable]) -> pd.Index:
    return pd.Index(labels, tupleize_cols=False)
