"""Local scores in causal-learn's form: f(data, i, parents, parameters), maximised, on the scale of a log-likelihood."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from causallearn.score.LocalScoreFunctionClass import LocalScoreClass

from causallearn_kernels.search.score.families import Listed

ScoreFunction = Callable[[Any, int, list[int], Any], float]

# The host's scale is -1/2 times that of BIC.
HOST_SCALE = -0.5
# The host's own scores for continuous data, and the parameters that its GES gives them by default.
CONTINUOUS_SCORES: dict[str, dict[str, float]] = {
    "local_score_BIC": {"lambda_value": 0.5},
    "local_score_BIC_from_cov": {"lambda_value": 0.5},
    "local_score_cv_general": {"kfold": 10, "lambda": 0.01},
    "local_score_marginal_general": {},
}
# What one call is taken to cost, in the searches' unit of effort: about 3 ms.
CALL_EFFORT = 10_000


def score_name(function: ScoreFunction) -> str:
    if not callable(function):
        raise TypeError(
            f"score_func must be a function f(data, i, parents, parameters), such as ck.local_score_ocd or "
            f"causal-learn's local_score_BDeu, not {function!r}."
        )
    return getattr(function, "__name__", type(function).__name__)


class HostScore:
    """Such a function as a score for our searches, in which node k is column `columns[k]` of `data`."""

    nested = False

    def __init__(self, function: ScoreFunction, data: np.ndarray, parameters: Any, columns: Sequence[int]) -> None:
        def named(*arguments: Any) -> float:
            return function(*arguments)

        named.__name__ = score_name(function)  # By this the host knows which scores take a covariance matrix.
        parameters = CONTINUOUS_SCORES.get(named.__name__) if parameters is None else parameters
        self._host = LocalScoreClass(data, named, parameters)
        self._columns = columns
        self.charges = np.zeros(len(columns))

    def deviances(self, families: Sequence[Listed]) -> np.ndarray:
        deviances = np.empty(len(families))
        for k, (child, parents) in enumerate(families):
            family = self._columns[child], sorted(self._columns[parent] for parent in parents)
            deviances[k] = np.asarray(self._host.score_nocache(*family)).item() / HOST_SCALE
            if not np.isfinite(deviances[k]):
                raise ValueError(f"score_func must be finite, and is not for column {family[0]} given {family[1]}.")
        return deviances

    def effort(self, family: Listed) -> float:
        return CALL_EFFORT

    def standard_error(self, first: Sequence[Listed], second: Sequence[Listed]) -> float:
        return 0.0

    def promising(self, families: Sequence[Listed], candidates: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        return list(candidates)
