"""Several methods on several problems: one table, its summary and its plot."""

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causallearn_kernels.api.edge_sets import found_marks
from causallearn_kernels.data.frames import as_columns
from causallearn_kernels.data.options import check_choice
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.study.metrics import METRICS, ORDER_METRICS, observed_truth, score_marks, true_marks
from causallearn_kernels.study.running import is_from, quietly, run_all, with_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADLINE = ("shd", "adjacency_f1", "arrowhead_f1", *ORDER_METRICS, "seconds")


def compare(
    methods: Mapping[str, Callable[..., Any]],
    problems: Mapping[Hashable, tuple[Any, Any]],
    *,
    against: str = "dag",
    show_progress: bool = True,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Run each method on each problem, and score it against the true graph.

    Parameters
    ----------
    methods
        Functions of the data, by name. Each returns anything that `metrics` reads. It gets its own copy of the data,
        as an array if it is one of causal-learn's functions or a ``functools.partial`` of one.
    problems
        Pairs of data and true graph by name, as `simulate` returns them. The truth may also be
        ``ck.knowledge(tiers=...)``, which no method sees, or None, to time the runs only.
    against
        "dag" or "class"; see `metrics`.
    show_progress
        Show a bar if the comparison takes long.
    n_jobs
        The number of joblib workers, or -1 for one per core. Every method runs on one BLAS thread.

    Returns
    -------
    DataFrame
        One row per problem and method: ``method``, ``problem``, the `metrics`, ``seconds`` and ``error``.
        A method that raises gets its message in ``error`` and no figures, and the others go on.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> from causallearn.search.ConstraintBased.PC import pc
    >>> collider = ck.simulate("linear", graph=[("a", "c"), ("b", "c")])
    >>> ck.compare({"PC": pc}, {"collider": collider})[["method", "problem", "shd"]]
      method   problem  shd
    0     PC  collider    0
    """
    for role, given in (("methods", methods), ("problems", problems)):
        if not isinstance(given, Mapping):
            raise TypeError(f"{role} must be a dict by name, not a {type(given).__name__}.")
        if not given:
            raise ValueError(f"{role} is empty, so there is nothing to compare.")
    searches = {name: quietly(method) for name, method in methods.items()}
    prepared = {name: _prepare(name, problem, against) for name, problem in problems.items()}
    pairs = [(method, problem) for problem in problems for method in methods]
    jobs = [(searches[method], *prepared[problem]) for method, problem in pairs]
    outcomes = run_all(_attempt, jobs, "Comparing", n_jobs=n_jobs, show_progress=show_progress)
    rows = []
    for (method, problem), outcome in zip(pairs, outcomes, strict=True):
        if "marks" in outcome:  # Scored here, since SID's library hangs in a forked worker.
            outcome |= score_marks(outcome.pop("marks"), prepared[problem][2], against)
        rows.append({"method": method, "problem": problem, **outcome})
    tiered = [isinstance(truth, Knowledge) for _, _, truth in prepared.values()]
    measures = [*METRICS, "sid_note"] * (not all(tiered)) + [*ORDER_METRICS] * any(tiered)
    return pd.DataFrame(rows, columns=["method", "problem", *measures, "seconds", "error"])


def summarise(
    results: pd.DataFrame, measures: Sequence[str] | None = None, *, by: str | Sequence[str] = "method"
) -> pd.DataFrame:
    """The mean of each measure over the problems, and its standard error.

    Parameters
    ----------
    results
        The table from `compare`, to which you may add columns.
    measures
        The columns to average; by default the main ones. Runs in which one is undefined are left out of its mean.
    by
        The columns to group by.

    Returns
    -------
    DataFrame
        Per group, the numbers of ``runs`` and ``errors``, then each measure followed by its ``_se``.

    Examples
    --------
    >>> results = pd.DataFrame({"method": "PC", "shd": [1, 3], "error": None})
    >>> summarise(results, ["shd"]).loc["PC"].to_dict()
    {'runs': 2.0, 'errors': 0.0, 'shd': 2.0, 'shd_se': 1.0}
    """
    groups = results.groupby([check_choice("by", key, list(results)) for key in _listed(by)], sort=False)
    summary = {"runs": groups.size(), "errors": groups["error"].count()}
    for measure in _measures(results, measures):
        values = groups[check_choice("measures", measure, list(results.select_dtypes("number")))]
        summary |= {measure: values.mean(), f"{measure}_se": values.sem()}
    return pd.DataFrame(summary)


def plot_comparison(
    results: pd.DataFrame, measures: Sequence[str] | None = None, *, by: str | Sequence[str] = "method"
) -> "Figure":
    """Plot the summary: a panel per measure, with each group's mean and one standard error to either side.

    The parameters are those of `summarise`. Save the result with its ``savefig``.

    Examples
    --------
    >>> results = pd.DataFrame({"method": ["PC", "PC", "GES"], "shd": [1, 3, 2], "error": None})
    >>> len(plot_comparison(results, ["shd"]).axes)
    1
    """
    import matplotlib.pyplot as plt

    summary, measures = summarise(results, measures, by=by), _measures(results, measures)
    labels = [
        ", ".join(map(str, group)) + (f" ({errors} failed)" if errors else "")
        for group, errors in zip(summary.index.to_frame().to_numpy(), summary["errors"], strict=True)
    ]
    size = 2 + 2.4 * len(measures), 1 + 0.35 * len(labels)
    figure, panels = plt.subplots(1, len(measures), sharey=True, squeeze=False, figsize=size, layout="constrained")
    panels[0, 0].set_yticks(range(len(labels)), labels, parse_math=False)
    panels[0, 0].set_ylim(len(labels) - 0.5, -0.5)
    for panel, measure in zip(panels[0], measures, strict=True):
        panel.errorbar(summary[measure], range(len(labels)), xerr=summary[f"{measure}_se"], fmt="o", capsize=3)
        panel.set_xlabel(measure, parse_math=False)
        panel.locator_params(axis="x", nbins=4)
        panel.grid(axis="y", alpha=0.3)
        if measure == "seconds" and summary[measure].max() > 10 * summary[measure].min():
            panel.set_xscale("log")
    return figure


def _prepare(name: Hashable, problem: Any, against: str) -> tuple[Any, list[Hashable], Any]:
    """The data, its columns and the truth. A faulty problem is refused here, before it can count against a method."""
    if not (isinstance(problem, tuple | list) and len(problem) == 2):
        raise TypeError(f"Problem {name!r} must be a pair (data, true graph).")
    data, graph = problem
    columns = list(as_columns(data))
    try:
        return data, columns, None if graph is None else true_marks(observed_truth(graph, against), columns)
    except ValueError as error:
        raise ValueError(f"In problem {name!r}, the true graph does not fit the data's columns. {error}") from None


def _attempt(search: partial, data: Any, columns: list[Hashable], truth: Any) -> dict[str, Any]:
    try:
        own_copy = np.array(data, dtype=float) if is_from("causallearn", search) else deepcopy(data)
        search = with_names(search, columns)
        start = time.perf_counter()
        result = search(own_copy)
        outcome = {"seconds": time.perf_counter() - start}
        return outcome if truth is None else outcome | {"marks": found_marks(result, columns)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def _measures(results: pd.DataFrame, chosen: str | Sequence[str] | None) -> list[str]:
    return [name for name in HEADLINE if name in results] if chosen is None else _listed(chosen)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
