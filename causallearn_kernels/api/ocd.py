"""Ordinal causal discovery on a whole table."""

from collections.abc import Sequence
from inspect import signature
from typing import Any, Literal, get_args

import numpy as np
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causallearn_kernels.api.discovery import OCDDiscovery
from causallearn_kernels.api.ges import SCORES, checked_parameters, local_score_mixed, local_score_ocd
from causallearn_kernels.api.keywords import lists_its_options
from causallearn_kernels.api.mixed_score import JUDGED_ROWS, mixed_score
from causallearn_kernels.api.ocd_problem import make_problem
from causallearn_kernels.api.score_problem import ScoreProblem, read_table, refuse_options
from causallearn_kernels.data.discretisation import complete_rows
from causallearn_kernels.data.options import check_choice
from causallearn_kernels.data.table import Levels, Types
from causallearn_kernels.host.scores import unwrap
from causallearn_kernels.scores.ordinal.links import LinkName
from causallearn_kernels.scores.ordinal.score import Criterion
from causallearn_kernels.search.score.firmness import firm_arrows, nearest_rivals

Search = Literal["order", "greedy", "exhaustive", "ges"]

# With more columns than this, and than twice the rows, the search takes many minutes.
WIDE = 300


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
    score_func: Any = None,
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
    >>> data, _ = ck.simulate("ordinal", graph=[("sleep", "mood"), ("mood", "work")], rows=1000, rng=2)
    >>> ck.ocd(data).edges[["source", "kind", "target"]]
      source kind target
    0  sleep  -->   mood
    1   mood  -->   work
    """
    check_choice("search", search, get_args(Search))
    model: dict[str, Any] = {"link": link, "criterion": criterion, "penalty": penalty}
    score_func, parameters = unwrap(SCORES.get(score_func, score_func) or local_score_ocd)
    if score_func is local_score_mixed:
        raise ValueError("ck.ocd cuts columns into levels. For the mixed score, call ck.discover.")
    if score_func is local_score_ocd:
        score_func, model = None, model | checked_parameters(parameters)
        bins = model.pop("bins", bins)
    else:
        changed = {name: value for name, value in model.items() if value != signature(ocd).parameters[name].default}
        refuse_options("Another score_func", changed, "Leave that at its default.")

    table = complete_rows(read_table(data, search, node_names=node_names, types=types, levels=levels))
    unbridled = score_func is None and max_parents is None and within is None and model["penalty"] == 1
    if unbridled and table.width > max(WIDE, 2 * table.rows):
        raise ValueError(
            f"With {table.width:,} columns and {table.rows:,} rows, BIC takes chance parents without end. "
            "Use ck.discover, whose penalty grows with the columns, or set penalty=, max_parents= or within=."
        )
    problem = ScoreProblem(table, search, background_knowledge, within, max_parents, start, restarts, rng)
    score, order, discretised = make_problem(table, bins, score_func, parameters, **model)
    with problem.searching("OCD", show_progress):
        families = problem.families(score, order)
        ran, dag, _ = problem.run(families, order)
        # Whether an arrow is firm is for the mixed score to say: it has no bins, and gives a rival further models.
        judge = problem.families(mixed_score(table.select(order), rows=JUDGED_ROWS), order)
        verdict = firm_arrows(judge)
        parts = problem.result(families, order, nearest_rivals(families, dag), verdict, ran)
    return OCDDiscovery(f"OCD ({ran})", table, cuts=discretised.cuts, **parts)
