"""KCL's dependence measures: the "gram" statistics from factors of small, fixed rank, so linear in the rows."""

import numpy as np

from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.gram.estimator import Kernel, default_epsilon
from causallearn_kernels.independence.settings import read_settings

# Each column's Gram matrix is cut to this rank. For a normal column that loses 0.1% of the trace.
RANK = 7
# The measures use a random sample of this many rows of a larger table, which is ample for comparing them.
MAX_ROWS = 20_000
LANDMARKS = 64


class Measure:
    """Called with x and y, HSIC. Called with x, y and z, HSCIC / ‖C_ZZ‖², which equals HSIC if z is unrelated."""

    def __init__(self, table: Table) -> None:
        if table.rows > MAX_ROWS:
            table = table.sample(np.random.default_rng(0).choice(table.rows, MAX_ROWS, replace=False))
        self._table, self._settings = table, read_settings()
        self._observed = ~np.isnan(table.values)
        self._factors: dict[int, np.ndarray] = {}
        self._known: dict[tuple[int, int, int | None], float] = {}

    def __call__(self, x: int, y: int, z: int | None = None) -> float:
        question = (min(x, y), max(x, y), z)
        if question not in self._known:
            self._known[question] = self._measure(*question)
        return self._known[question]

    def _measure(self, x: int, y: int, z: int | None) -> float:
        columns = [x, y] if z is None else [x, y, z]
        complete = self._observed[:, columns].all(axis=1)
        n = int(np.count_nonzero(complete))
        if n < 2:
            return 0.0
        fx, fy, *given = (self._factor(k) if n == len(complete) else self._factor(k)[:, complete] for k in columns)
        if not given:
            return float(np.square((fx - fx.mean(axis=1, keepdims=True)) @ fy.T).sum()) / n**2

        fz = given[0]
        fx, fy = ((f[:, None] * fz).reshape(-1, n) for f in (fx, fy))  # Factors of the product kernels
        fx -= fx.mean(axis=1, keepdims=True)
        centred = fz - fz.mean(axis=1, keepdims=True)
        ridged = centred @ centred.T + n * default_epsilon(n) * np.eye(len(fz))
        operator = fx @ fy.T - (fx @ centred.T) @ np.linalg.solve(ridged, centred @ fy.T)
        return float(np.square(operator).sum() / np.square(fz @ fz.T).sum())

    def _factor(self, k: int) -> np.ndarray:
        """The leading principal components of Nyström's approximation, with landmarks at quantiles."""
        if k not in self._factors:
            observed = self._observed[:, k]
            column = self._table.select([k]).sample(observed)
            first = np.unique(column.values[:, 0], return_index=True)[1]
            landmarks = first[np.linspace(0, len(first) - 1, min(len(first), LANDMARKS)).astype(int)]
            rows = Kernel(column, (0,), self._settings).rows(landmarks)
            values, vectors = np.linalg.eigh(rows[:, landmarks])
            factor = (vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6])).T @ rows
            factor = np.linalg.eigh(factor @ factor.T)[1].T[-RANK:] @ factor
            self._factors[k] = np.zeros((len(factor), len(observed)), np.float32)
            self._factors[k][:, observed] = factor
        return self._factors[k]
