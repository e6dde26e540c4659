"""Our scores in causal-learn's form, and in its own GES."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from causallearn_kernels.api.keywords import lists_its_options
from causallearn_kernels.api.mixed_score import MixedScore, mixed_score
from causallearn_kernels.api.ocd_problem import make_problem
from causallearn_kernels.api.ocd_score import OCDScore
from causallearn_kernels.api.score_problem import read_table
from causallearn_kernels.data.discretisation import complete_rows
from causallearn_kernels.data.options import check_choice, check_count
from causallearn_kernels.data.table import Levels, Types, position
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import from_dag, reorder
from causallearn_kernels.host.ges import route_ges, run_ges
from causallearn_kernels.host.graphs import to_general_graph
from causallearn_kernels.host.scores import HOST_SCALE, unwrap
from causallearn_kernels.scores.local import LocalScore
from causallearn_kernels.search.progress import progress_bar
from causallearn_kernels.search.score.families import Families

PARAMETERS = ("link", "bins", "criterion", "penalty")
MIXED_PARAMETERS = ("penalty", "reading")


def local_score_ocd(data: Any, i: int, parents: Sequence[int], parameters: Mapping[str, Any] | None = None) -> float:
    """The OCD score in causal-learn's form: log-likelihood - parameters x log(rows) / 2. Larger is better.

    Each call reads the data afresh. For many calls, `OCDScore` is quicker.

    Parameters
    ----------
    data
        An array or DataFrame. Only rows that are complete in every column are used, so that scores compare.
    i, parents
        The positions of the child and of its parents.
    parameters
        Any of "link", "bins", "criterion" and "penalty", as in `OCDScore`.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("ordinal", graph=[("x", "y")], rows=500)
    >>> ck.local_score_ocd(data, 1, [0]) > ck.local_score_ocd(data, 1, [])
    True
    """
    score = OCDScore(data, **checked_parameters(parameters))
    return HOST_SCALE * score.bic(*_by_name(score.names, i, parents))


def local_score_mixed(data: Any, i: int, parents: Sequence[int], parameters: Mapping[str, Any] | None = None) -> float:
    """The mixed score in causal-learn's form: -cost / 2. Larger is better.

    Each call reads the data afresh. For many calls, `MixedScore` is quicker.

    Parameters
    ----------
    data
        An array or DataFrame, with or without missing cells.
    i, parents
        The positions of the child and of its parents.
    parameters
        Any of "penalty" and "reading", as in `discover`.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("nonlinear", graph=[("x", "y")], rows=500)
    >>> ck.local_score_mixed(data, 1, [0]) > ck.local_score_mixed(data, 1, [])
    True
    """
    score = MixedScore(data, **checked_parameters(parameters, MIXED_PARAMETERS))
    return HOST_SCALE * score.cost(*_by_name(score.names, i, parents))


def _by_name(names: Sequence[str], i: int, parents: Sequence[int]) -> tuple[str, list[str]]:
    child, *given = (names[position(names, k, positional=True)] for k in (i, *parents))
    return child, given


@lists_its_options
def ges(
    data: Any,
    score_func: Any = local_score_ocd,
    *,
    maxP: int | None = None,
    parameters: Any = None,
    node_names: Sequence[Any] | None = None,
    types: Types = None,
    levels: Levels = None,
    show_progress: bool = True,
) -> dict[str, Any]:
    """Run causal-learn's GES code with one of our scores, or any other in its form. Nothing global changes.

    GES takes equivalent DAGs to score alike, which under ours they do not. `ocd` and `discover` do better.

    Parameters
    ----------
    data
        A DataFrame or array. Except by `local_score_mixed`, only complete rows are used.
    score_func
        A function f(data, i, parents, parameters) to maximise, as in `ocd`.
    maxP
        causal-learn's option of that name. It thins the search but does not bound the number of parents.
    parameters
        Passed to `score_func`. The OCD score takes "link", "bins", "criterion" and "penalty", and the mixed
        score "penalty" and "reading".
    node_names, types, levels, show_progress
        As in `ocd`.

    Returns
    -------
    dict
        causal-learn's record, in which "G" is the class that GES found, and two more entries: "DAG", the best DAG of
        that class as a `GeneralGraph`, and "DAG_score", its score. The host's "score" sums gains across equivalent
        DAGs, so under OCD it belongs to no graph.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("ordinal", graph=[("x", "y")], rows=1000)
    >>> record = ck.ges(data)
    >>> print(*record["G"].get_graph_edges(), "|", *record["DAG"].get_graph_edges())
    x --- y | x --> y
    """
    max_p = None if maxP is None else check_count("maxP", maxP)
    table = read_table(data, "ges", node_names=node_names, types=types, levels=levels)
    score_func, parameters = unwrap(SCORES.get(score_func, score_func), parameters)
    score: LocalScore
    if score_func is local_score_mixed:
        order = table.canonical_order()
        score = mixed_score(table.select(order), **checked_parameters(parameters, MIXED_PARAMETERS))
    elif score_func is local_score_ocd:
        model = checked_parameters(parameters)
        score, order, _ = make_problem(complete_rows(table), model.pop("bins", None), None, **model)
    else:
        score, order, _ = make_problem(complete_rows(table), None, score_func, parameters)
    with one_blas_thread(), progress_bar(show_progress, "GES, families scored") as bar:
        families = Families(score, Knowledge.none(table.width), table.width, bar.update)
        record, dag = run_ges(families, table.names, order, max_p)
        best = to_general_graph(reorder(from_dag(dag), np.argsort(order)), table.names)
        return record | {"DAG": best, "DAG_score": HOST_SCALE * families.total(dag)}


SCORES = {"local_score_OCD": local_score_ocd, "local_score_mixed": local_score_mixed}


def register_ges_score() -> None:
    """Make causal-learn's own `ges` know "local_score_OCD" and "local_score_mixed", even if it was imported already.

    This is the one call that alters causal-learn. Every built-in score gives what it gave before.

    Examples
    --------
    >>> from causallearn.search.ScoreBased.GES import ges
    >>> import causallearn_kernels as ck
    >>> ck.register_ges_score()
    >>> data, _ = ck.simulate("ordinal", graph=[("x", "y")], rows=1000)
    >>> print(*ges(data.to_numpy(), score_func="local_score_OCD")["DAG"].get_graph_edges())
    X1 --> X2
    """
    route_ges(SCORES, _routed)


def _routed(X: Any = None, **given: Any) -> dict[str, Any]:
    options = {name: value for name, value in given.items() if value is not None}
    if unusable := sorted(set(options) - {"score_func", "maxP", "parameters", "node_names"}):
        raise ValueError(f"This score takes raw data and no {unusable}. For sparser graphs, set its 'penalty'.")
    options["score_func"] = SCORES[options["score_func"]]
    return ges(X, **options, show_progress=False)


def checked_parameters(parameters: Mapping[str, Any] | None, valid: Sequence[str] = PARAMETERS) -> dict[str, Any]:
    if not isinstance(parameters, Mapping | None):
        raise TypeError(f"parameters must be a dict, such as {{'link': 'logit'}}, not {parameters!r}.")
    return {check_choice("parameters", name, valid): value for name, value in (parameters or {}).items()}
