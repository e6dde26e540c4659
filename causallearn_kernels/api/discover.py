"""One call for any table."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causallearn_kernels.api.discovery import MixedDiscovery
from causallearn_kernels.api.keywords import lists_its_options
from causallearn_kernels.api.mixed_score import Reading, mixed_score
from causallearn_kernels.api.score_problem import ScoreProblem, read_table
from causallearn_kernels.data.options import check_choice
from causallearn_kernels.data.screening import untestable_pairs
from causallearn_kernels.data.table import Levels, Types
from causallearn_kernels.search.score.families import members, parent_sets
from causallearn_kernels.search.score.firmness import judge_arrows, nearest_rivals, unsupported
from causallearn_kernels.search.score.rivals import challenge

Search = Literal["order", "greedy", "exhaustive"]


@lists_its_options
def discover(
    data: Any,
    *,
    search: Search = "order",
    penalty: float = 1.0,
    reading: Reading = "auto",
    max_parents: int | None = None,
    within: Any = None,
    start: Any = None,
    restarts: int = 0,
    background_knowledge: BackgroundKnowledge | None = None,
    node_names: Sequence[Any] | None = None,
    types: Types = None,
    levels: Levels = None,
    show_progress: bool = True,
    rng: int | np.random.Generator | None = 0,
) -> MixedDiscovery:
    """Find the causal DAG of any table, and say which of its arrows are firm.

    Parameters
    ----------
    data
        A table of continuous, count, yes/no, ordinal and nominal columns, with or without missing cells.
    search
        "order" is exact where that is cheap, and never worse than "greedy". "exhaustive" gives the provable optimum.
    penalty
        A multiplier of the penalty for each edge. More gives fewer edges.
    reading
        Whether the causes are the "answers" in the table, or normal "traits" behind ordered answers. By default the
        data decides.
    max_parents, within, start, restarts, background_knowledge, node_names, types, levels, show_progress, rng
        As in `ocd`.

    Returns
    -------
    MixedDiscovery
        `.dag` is the best DAG found and `.bic` its cost; `.models` says which model each column got, and `.reading`
        which reading was used. `.G` and `.edges` direct only the firm arrows.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("nonlinear", graph=[("rain", "mud"), ("hose", "mud"), ("mud", "falls")], rows=1000)
    >>> ck.discover(data).edges[["source", "kind", "target", "decided_by"]]
      source kind target decided_by
    0   rain  -->    mud   collider
    1    mud  -->  falls   collider
    2   hose  -->    mud   collider
    """
    check_choice("search", search, get_args(Search))
    table = read_table(data, search, node_names=node_names, types=types, levels=levels)
    blind = untestable_pairs(table)
    problem = ScoreProblem(table, search, background_knowledge, within, max_parents, start, restarts, rng, blind)
    if problem.untested.any():
        first, second = (table.names[k] for k in np.argwhere(problem.untested)[0])
        warnings.warn(
            f"{problem.untested.sum() // 2:,} pairs of columns, such as {first!r} and {second!r}, never vary in the "
            "same rows, so the data cannot tell whether they are joined. Their edges are marked as untested.",
            stacklevel=3,
        )
    order = table.canonical_order()
    with problem.searching("Discovering", show_progress):
        score = mixed_score(table.select(order), penalty, reading)
        families = problem.families(score, order)
        ran, dag, champion = problem.run(families, order)
        while score.has_gaps and (arcs := unsupported(families, dag)):
            families.exclude(arcs)
            dag[tuple(np.transpose(arcs))] = False
            ran, dag, champion = problem.run(families, order, dag)
        champion = champion or challenge(families, dag)
        verdict = judge_arrows(families, champion)
        parts = problem.result(
            families, order, champion if (champion.dag == dag).all() else nearest_rivals(families, dag), verdict, ran
        )
    models = {order[node]: score.model((node, members(own))) for node, own in enumerate(parent_sets(dag))}
    return MixedDiscovery(
        f"Discovery ({ran})",
        table,
        models={name: models[k] for k, name in enumerate(table.names)},
        reading=score.reading,
        **parts,
    )
