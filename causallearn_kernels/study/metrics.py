"""How far a graph is from the true one."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np

from causallearn_kernels.data.options import check_choice
from causallearn_kernels.graph.marks import ARROW, TAIL, arrowheads, directed, skeleton
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.study.reading import marks_by_name, read_graph
from causallearn_kernels.study.sid import UndefinedSID, is_dag, sid_range

METRICS = (
    "shd",
    *(f"{part}_{score}" for part in ("adjacency", "arrowhead") for score in ("precision", "recall", "f1")),
    "sid_low",
    "sid_high",
)


def metrics(found: Any, truth: Any, *, against: str = "dag", node_names: Sequence[Any] | None = None) -> dict[str, Any]:
    """Score a graph against the true one.

    Parameters
    ----------
    found
        A `Discovery`, a networkx graph, or a result of causal-learn (PC, FCI, GES, BOSS, GRaSP, a fitted LiNGAM).
    truth
        A networkx DiGraph or a GeneralGraph. If nodes have the attribute ``hidden=True``, the truth is the maximal
        ancestral graph of the others, in which a hidden common cause shows as ``<->``.
    against
        "dag" takes both graphs as they are. "class" first replaces each one that is a DAG by its CPDAG, so that
        a direction which independence cannot reveal is neither owed nor rewarded. SID is the same for both.
    node_names
        The data's columns, if `found` does not carry their names.

    Returns
    -------
    dict
        - ``shd``: the pairs whose edge differs in any way. A reversed or undirected edge counts one.
        - ``adjacency_precision``, ``_recall``, ``_f1``: of the pairs that are joined, by any kind of edge.
        - ``arrowhead_precision``, ``_recall``, ``_f1``: ``-->`` and ``o->`` have one, ``<->`` two, ``---`` none.
        - ``sid_low``, ``sid_high``: the range of SID over the DAGs for which `found` stands.
        - ``sid_note``: why there is no SID, or None.

        A value that is undefined, such as the precision of no arrowheads, is NaN.

    Examples
    --------
    >>> import networkx as nx
    >>> scores = metrics(nx.DiGraph([("a", "b"), ("c", "b")]), nx.DiGraph([("a", "b"), ("b", "c")]))
    >>> scores["shd"], scores["adjacency_f1"], scores["arrowhead_f1"]
    (1, 1.0, 0.5)
    """
    true_marks, names = read_truth(truth, against)
    columns = None if node_names is None else [str(name) for name in node_names]
    return score_marks(marks_by_name(found, names, columns), true_marks, against)


def read_truth(truth: Any, against: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """The marks and names of the true graph's observed nodes."""
    check_choice("against", against, ("dag", "class"))
    if not (isinstance(truth, nx.DiGraph) and any(nx.get_node_attributes(truth, "hidden").values())):
        return read_graph(truth)
    if against == "class":
        raise ValueError('With hidden nodes the class is a PAG. Pass that as the truth, or use against="dag".')
    return _ancestral_graph(truth)


def score_marks(found: np.ndarray, truth: np.ndarray, against: str) -> dict[str, Any]:
    try:
        sid: tuple[float, float] = sid_range(found, truth)
        note = None
    except UndefinedSID as reason:
        sid, note = (np.nan, np.nan), str(reason)
    if against == "class":
        found, truth = (cpdag(directed(marks)) if is_dag(marks) else marks for marks in (found, truth))
    differs = found != truth
    shd = int((differs | differs.T).sum()) // 2
    values = shd, *_agreement(skeleton(found), skeleton(truth)), *_agreement(arrowheads(found), arrowheads(truth)), *sid
    return dict(zip(METRICS, values, strict=True)) | {"sid_note": note}


def _agreement(found: np.ndarray, true: np.ndarray) -> list[float]:
    """Precision, recall and F1."""
    hits = (found & true).sum()
    return [
        float(hits / total) if total else np.nan for total in (found.sum(), true.sum(), (found.sum() + true.sum()) / 2)
    ]


def _ancestral_graph(dag: nx.DiGraph) -> tuple[np.ndarray, tuple[str, ...]]:
    """Richardson and Spirtes (2002): two nodes are adjacent unless their observed ancestors separate them."""
    observed = [node for node, hidden in dag.nodes(data="hidden") if not hidden]
    above = {node: nx.ancestors(dag, node).intersection(observed) for node in observed}
    marks = np.zeros((len(observed), len(observed)), dtype=int)
    for (i, a), (j, b) in combinations(enumerate(observed), 2):
        if not nx.is_d_separator(dag, {a}, {b}, (above[a] | above[b]) - {a, b}):
            marks[i, j], marks[j, i] = (TAIL if a in above[b] else ARROW), (TAIL if b in above[a] else ARROW)
    return marks, tuple(map(str, observed))
