"""Local scores in causal-learn's form: f(data, i, parents, parameters), maximised, on the scale of a log-likelihood."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from causallearn.score import LocalScoreFunction as host

from causallearn_kernels.scores.local import Family, LocalScore

ScoreFunction = Callable[[Any, int, list[int], Any], float]

# The host's scale is -1/2 times that of BIC.
HOST_SCALE = -0.5
TAKE_COVARIANCE = [function for name, function in vars(host).items() if name.startswith("local_score_BIC_from_cov")]
# The host's own scores for continuous data, and the parameters that its GES gives them by default.
CONTINUOUS_SCORES: dict[Any, dict[str, float]] = {
    host.local_score_BIC: {"lambda_value": 0.5},
    **{function: {"lambda_value": 0.5} for function in TAKE_COVARIANCE},
    host.local_score_cv_general: {"kfold": 10, "lambda": 0.01},
    host.local_score_marginal_general: {},
}


def unwrap(function: Any, parameters: Any = None) -> tuple[Any, Any]:
    """The function inside a partial that binds no more than its parameters, and the parameters that hold."""
    if isinstance(function, partial) and not function.args and set(function.keywords) <= {"parameters"}:
        return function.func, function.keywords.get("parameters") if parameters is None else parameters
    if not callable(function):
        raise TypeError(
            f"score_func must be a function f(data, i, parents, parameters), such as ck.local_score_ocd or "
            f"causal-learn's local_score_BDeu, not {function!r}."
        )
    return function, parameters


class HostScore(LocalScore):
    """Such a function as a score for our searches, in which node k is column `columns[k]` of `data`."""

    def __init__(self, function: ScoreFunction, data: np.ndarray, parameters: Any, columns: Sequence[int]) -> None:
        self._function, self._columns, self.rows = function, columns, len(data)
        self._data = (np.cov(data.T, ddof=0), len(data)) if function in TAKE_COVARIANCE else data
        self._parameters = CONTINUOUS_SCORES.get(function) if parameters is None else parameters

    def costs(self, families: Sequence[Family]) -> np.ndarray:
        costs = np.empty(len(families))
        for k, (child, parents) in enumerate(families):
            family = self._columns[child], sorted(self._columns[parent] for parent in parents)
            costs[k] = np.asarray(self._function(self._data, *family, self._parameters)).item() / HOST_SCALE
            if not np.isfinite(costs[k]):
                raise ValueError(f"score_func must be finite, and is not for column {family[0]} given {family[1]}.")
        return costs
