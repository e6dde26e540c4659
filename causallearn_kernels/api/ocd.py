"""Ordinal causal discovery on a whole table."""

from collections.abc import Sequence
from inspect import signature
from typing import Any, Literal, get_args

import numpy as np
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causallearn_kernels.api.discovery import OCDDiscovery, ScoreDiscovery
from causallearn_kernels.api.edge_sets import read_arcs
from causallearn_kernels.api.ges import checked_parameters, local_score_ocd
from causallearn_kernels.api.keywords import lists_its_options
from causallearn_kernels.api.ocd_problem import make_problem, read_table
from causallearn_kernels.data.discretisation import complete_rows
from causallearn_kernels.data.options import check_choice, check_count
from causallearn_kernels.data.screening import constant_columns, search_table
from causallearn_kernels.data.table import Levels, Table, Types
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import has_cycle, reorder
from causallearn_kernels.host.ges import run_ges
from causallearn_kernels.host.knowledge import read_knowledge
from causallearn_kernels.host.scores import ScoreFunction, unwrap
from causallearn_kernels.scores.ordinal.links import LinkName
from causallearn_kernels.scores.ordinal.score import Criterion
from causallearn_kernels.search.progress import progress_bar
from causallearn_kernels.search.score.exhaustive import exhaustive_search
from causallearn_kernels.search.score.families import Families
from causallearn_kernels.search.score.firmness import judge_arrows
from causallearn_kernels.search.score.greedy import restarted_search
from causallearn_kernels.search.score.order_search import cheap_exact_search, order_search

Search = Literal["order", "greedy", "exhaustive", "ges"]


@lists_its_options
def ocd(
    data: Any,
    *,
    search: Search = "order",
    link: LinkName = "probit",
    bins: int | None = None,
    criterion: Criterion = "bic",
    penalty: float = 1.0,
    max_parents: int | None = None,
    within: Any = None,
    start: Any = None,
    restarts: int = 0,
    score_func: ScoreFunction | None = None,
    background_knowledge: BackgroundKnowledge | None = None,
    node_names: Sequence[Any] | None = None,
    types: Types = None,
    levels: Levels = None,
    show_progress: bool = True,
    rng: int | np.random.Generator | None = 0,
) -> OCDDiscovery:
    """Find the causal DAG of ordinal data by Ni and Mallick's ordinal causal discovery, and say which arrows are firm.

    Parameters
    ----------
    data
        A DataFrame or array of ordinal, binary or continuous columns. Only complete rows are used.
    search
        "order" is exact where that is cheap, and never worse than "greedy", the paper's search. "exhaustive" gives the
        provable optimum. "ges" runs causal-learn's GES and takes the best DAG of its class.
    link
        "probit", "logit", "cloglog", "loglog" or "cauchit".
    bins
        Columns with more distinct values than this are cut at quantiles. None cuts only continuous columns, into 5.
    criterion, penalty
        "bic" or "aic", and a multiplier of its penalty for each parameter. More gives fewer edges.
    max_parents
        The most parents that a column may have.
    within
        The only pairs that may be adjacent, besides required edges: a `Discovery`, a causal-learn or networkx graph,
        a list of pairs or a boolean matrix.
    start
        A DAG, in any of those forms, from which "greedy" and "order" set out.
    restarts
        How many more greedy searches to run from random DAGs.
    score_func
        A local score in causal-learn's form, such as its `local_score_BDeu`, in place of OCD's. It is given the
        columns as levels 0, 1, ...; causal-learn's scores for continuous data are given the values.
    background_knowledge
        Required and forbidden edges and tiers; see `knowledge`.
    node_names
        Names in place of the data's own.
    types
        "continuous", "ordinal" or "nominal" by column, in place of the inferred types.
    levels
        Labels from lowest to highest, by column or as one list for every text column.
    show_progress
        Whether a long run shows a bar.
    rng
        The seed of the restarts and of the order search.

    Returns
    -------
    Discovery
        `.dag` is the best DAG found and `.bic` its score; `.exact` says whether it is provably the best, `.search`
        which search ran, and `.cuts` where columns were cut. `.G` and `.edges` direct only the firm arrows.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("ordinal", graph=[("sleep", "mood"), ("mood", "work")], rows=1000)
    >>> ck.ocd(data).edges[["source", "kind", "target"]]
      source kind target
    0  sleep  -->   mood
    1   mood  -->   work
    """
    check_choice("search", search, get_args(Search))
    limits = {"max_parents": max_parents, "within": within, "background_knowledge": background_knowledge}
    starts = {"start": start, "restarts": check_count("restarts", restarts) or None}
    _refuse(f'search="{search}"', {"ges": limits | starts, "exhaustive": starts}.get(search, {}), 'Use search="order".')
    model: dict[str, Any] = {"link": link, "criterion": criterion, "penalty": penalty}
    score_func, parameters = unwrap(score_func or local_score_ocd)
    if score_func is local_score_ocd:
        score_func, model = None, model | checked_parameters(parameters)
        bins = model.pop("bins", bins)
    else:
        changed = {name: value for name, value in model.items() if value != signature(ocd).parameters[name].default}
        _refuse("Another score_func", changed, "Leave that at its default.")

    table = complete_rows(search_table(read_table(data, search, node_names=node_names, types=types, levels=levels)))
    knowledge, cap = _constraints(table, background_knowledge, within, max_parents)
    first = _start(table, start, knowledge, cap)
    score, order, discretised = make_problem(table, bins, score_func, parameters, **model)

    with one_blas_thread(), progress_bar(show_progress, "OCD, families scored") as bar:
        families = Families(score, knowledge.select(order), cap, bar.update)
        ran, dag = _run(search, families, reorder(first, order), restarts, np.random.default_rng(rng))
        cut = {node for node, column in enumerate(order) if table.names[column] in discretised.cuts}
        bic, verdict = families.total(dag), judge_arrows(families, dag, cut)

    dag, marks, removal, reversal, decided_by = (reorder(matrix, np.argsort(order)) for matrix in (dag, *verdict))
    evidence = {
        "in_dag": np.where(dag, "-->", "<--"),
        "decided_by": decided_by,
        "removal_cost": removal,
        "reversal_cost": reversal,
    }
    return OCDDiscovery(
        f"OCD ({ran})", table, marks, evidence=evidence, dag=dag, bic=bic, search=ran, cuts=discretised.cuts
    )


def _run(
    search: str, families: Families, start: np.ndarray, restarts: int, rng: np.random.Generator
) -> tuple[str, np.ndarray]:
    """The search that ran, and its DAG."""
    if search == "exhaustive":
        return search, exhaustive_search(families)
    if search == "ges":
        return search, run_ges(families, [str(k) for k in range(families.width)], list(range(families.width)))[1]
    if search == "order" and (best := cheap_exact_search(families)) is not None:
        return "exhaustive", best
    dag = restarted_search(families, start, restarts, rng)
    return search, dag if search == "greedy" else order_search(families, dag, rng)


def _refuse(subject: str, options: dict[str, Any], advice: str) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise ValueError(f"{subject} cannot honour {' or '.join(given)}. {advice}")


def _constraints(
    table: Table, background_knowledge: BackgroundKnowledge | None, within: Any, max_parents: int | None
) -> tuple[Knowledge, int]:
    """The knowledge, with every edge forbidden that lies outside `within` or touches a constant, and the cap."""
    knowledge = read_knowledge(background_knowledge, table.names)
    cap = table.width if max_parents is None else check_count("max_parents", max_parents)
    if (needed := knowledge.required.sum(axis=0)).max() > cap:
        raise ValueError(
            f"The background knowledge requires {needed.max()} parents of {table.names[needed.argmax()]!r}, "
            f"but max_parents is {cap}. Raise it."
        )
    possible = np.ones_like(knowledge.required) if within is None else read_arcs("within", within, table)
    constants = constant_columns(table)
    possible[constants] = possible[:, constants] = False
    return Knowledge(knowledge.forbidden | ~(possible | possible.T | knowledge.required), knowledge.required), cap


def _start(table: Table, start: Any, knowledge: Knowledge, cap: int) -> np.ndarray:
    """The start graph with the required edges."""
    if start is None:
        return knowledge.required
    dag = read_arcs("start", start.dag if isinstance(start, ScoreDiscovery) else start, table)
    dag |= knowledge.required
    if has_cycle(dag):
        raise ValueError("start= must be a DAG, but with the required edges it has a cycle or an undirected edge.")
    for i, j in np.argwhere(dag & knowledge.forbidden):
        raise ValueError(
            f"start= has the edge {table.names[i]!r} --> {table.names[j]!r}, which the background knowledge, within= "
            "or a constant column rules out. Remove it."
        )
    if (counts := dag.sum(axis=0)).max() > cap:
        raise ValueError(f"start= gives {table.names[counts.argmax()]!r} more than max_parents={cap} parents.")
    return dag
