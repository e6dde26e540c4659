"""causal-learn's GES with a score of ours. The host knows scores only by fixed names, so ours stands in for BDeu."""

from collections.abc import Callable, Collection, Sequence
from inspect import signature, unwrap
from types import FunctionType
from typing import Any

import numpy as np
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.search.ScoreBased import GES
from causallearn.utils.PDAG2DAG import pdag2dag

from causallearn_kernels.graph.marks import directed, reorder
from causallearn_kernels.host.graphs import to_general_graph
from causallearn_kernels.host.scores import HOST_SCALE
from causallearn_kernels.search.score.equivalence import MarkovClass
from causallearn_kernels.search.score.families import Families, members


def run_ges(
    families: Families, names: Sequence[str], order: list[int], max_p: float | None = None
) -> tuple[dict[str, Any], np.ndarray]:
    """The host's record, and the best DAG of the class that it found.

    Node k is the column `order[k]`. The record is in terms of the columns, and the DAG in terms of the nodes.
    """

    def local_score(_data: Any, i: int, parents: list[int], _parameters: Any) -> float:
        child, given = int(i), sum(1 << int(parent) for parent in parents)
        if given not in families.scored[child]:
            # The host asks for one family at a time, and goes on to the same family with each other last parent.
            known = [rest for k in members(given) if (rest := given ^ 1 << k) in families.scored[child]]
            base = min(known, key=families.scored[child].__getitem__, default=given)
            if (child, base) in begun:
                families.evaluate((child, base | 1 << k) for k in members(families.allowed[child]))
            begun.add((child, base))
            families.evaluate([(child, given)], any_size=True)
        return HOST_SCALE * families.scored[child][given]

    begun: set[tuple[int, int]] = set()
    search = host_ges(local_score)
    record = search(np.empty((families.width, families.width)), "local_score_BDeu", maxP=max_p)
    if not any(families.scored):
        raise RuntimeError("This release of causal-learn is not supported: its GES never called our score.")
    dag = MarkovClass(families, record["G"].graph).best_dag(directed(pdag2dag(record["G"]).graph))

    def by_column(graph: GeneralGraph) -> GeneralGraph:
        return to_general_graph(reorder(graph.graph, np.argsort(order)), names)

    record["G"] = by_column(record["G"])
    for phase in "12":
        record[f"G_step{phase}"] = [by_column(graph) for graph in record[f"G_step{phase}"]]
        updates = record[f"update{phase}"]
        record[f"update{phase}"] = [[order[i], order[j], [order[k] for k in rest]] for i, j, rest in updates]
    return record, dag


def route_ges(names: Collection[str], search: Callable[..., dict[str, Any]]) -> None:
    """Make the host's own `ges` hand calls with one of these `names` as score_func to `search`.

    The function's code is swapped, since nothing else reaches those who have imported it already.
    """
    original = host_ges()

    def router(*arguments: Any, **options: Any) -> dict[str, Any]:
        given = signature(original).bind(*arguments, **options).arguments
        return search(**given) if given.get("score_func") in names else original(*arguments, **options)

    vars(GES)["_causallearn_kernels_router"] = router
    vars(GES.ges)["__wrapped__"] = original  # Keeps the signature that help() shows.
    GES.ges.__code__ = _call_router.__code__


def _call_router(*arguments: Any, **options: Any) -> Any:
    return globals()["_causallearn_kernels_router"](*arguments, **options)  # Runs with the host's globals.


def host_ges(score: Callable[..., float] | None = None) -> Callable[..., dict[str, Any]]:
    """A copy of the host's `ges` as it was written, in which `score` stands in for BDeu.

    Patching the module for the length of a call would corrupt runs in other threads.
    """
    own = unwrap(GES.ges)
    names = vars(GES) if score is None else vars(GES) | {"local_score_BDeu": score}
    copy = FunctionType(own.__code__, names, "ges", own.__defaults__)
    copy.__annotations__ = own.__annotations__
    return copy
