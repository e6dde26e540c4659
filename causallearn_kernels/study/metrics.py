"""How far a graph is from the true one."""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causallearn_kernels.api.discovery import Discovery
from causallearn_kernels.api.edge_sets import EdgeList, found_marks, marks_over, plain_graph, read_graph
from causallearn_kernels.data.frames import default_names
from causallearn_kernels.data.options import check_choice
from causallearn_kernels.graph.export import to_networkx
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ARROW, TAIL, arrowheads, directed, skeleton
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.host.knowledge import read_knowledge
from causallearn_kernels.study.sid import UndefinedSID, is_dag, sid_range

METRICS = (
    "shd",
    *(f"{part}_{score}" for part in ("adjacency", "arrowhead") for score in ("precision", "recall", "f1")),
    "sid_low",
    "sid_high",
)
ORDER_METRICS = ("arrows_with_order", "arrows_against_order", "open_between_tiers")


def metrics(found: Any, truth: Any, *, against: str = "dag", node_names: Sequence[Any] | None = None) -> dict[str, Any]:
    """Score a graph against the true one.

    Parameters
    ----------
    found
        A `Discovery`, a networkx graph, a result of causal-learn (PC, FCI, GES, BOSS, GRaSP, a fitted LiNGAM), a list
        of (cause, effect) pairs, or a matrix in which ``[i, j]`` means i -> j.
    truth
        A graph in any of those forms. If networkx nodes have the attribute ``hidden=True``, the truth is the maximal
        ancestral graph of the others, in which a hidden common cause shows as ``<->``.
        Or only an order, as ``ck.knowledge(tiers=...)``.
    against
        "dag" takes both graphs as they are. "class" first replaces each one that is a DAG by its CPDAG, so that
        a direction which independence cannot reveal is neither owed nor rewarded. SID is the same for both.
    node_names
        The data's columns, if a graph does not carry their names. A matrix otherwise follows the other graph's nodes.

    Returns
    -------
    dict
        - ``shd``: the pairs whose edge differs in any way. A reversed or undirected edge counts one.
        - ``adjacency_precision``, ``_recall``, ``_f1``: of the pairs that are joined, by any kind of edge.
        - ``arrowhead_precision``, ``_recall``, ``_f1``: ``-->`` and ``o->`` have one, ``<->`` two, ``---`` none.
        - ``sid_low``, ``sid_high``: the range of SID over the DAGs for which `found` stands.
        - ``sid_note``: why there is no SID, or None.

        A value that is undefined, such as the precision of no arrowheads, is NaN.

        Against tiers there are three counts instead, of the edges between different tiers: ``arrows_with_order``,
        ``arrows_against_order`` and ``open_between_tiers``.

    Examples
    --------
    >>> import networkx as nx
    >>> scores = metrics(nx.DiGraph([("a", "b"), ("c", "b")]), nx.DiGraph([("a", "b"), ("b", "c")]))
    >>> scores["shd"], scores["adjacency_f1"], scores["arrowhead_f1"]
    (1, 1.0, 0.5)
    """
    found, truth = plain_graph(found), observed_truth(truth, against)
    columns = _columns(found, truth) if node_names is None else list(node_names)
    return score_marks(found_marks(_covering(found, columns), columns), true_marks(truth, columns), against)


def observed_truth(truth: Any, against: str) -> Any:
    """The true graph of the observed nodes."""
    check_choice("against", against, ("dag", "class"))
    if isinstance(truth, BackgroundKnowledge):
        return truth
    if not (isinstance(truth, nx.DiGraph) and any(nx.get_node_attributes(truth, "hidden").values())):
        return plain_graph(truth)
    if against == "class":
        raise ValueError('With hidden nodes the class is a PAG. Pass that as the truth, or use against="dag".')
    return _ancestral_graph(truth)


def true_marks(truth: Any, columns: Sequence[Hashable]) -> np.ndarray | Knowledge:
    if isinstance(truth, BackgroundKnowledge):
        return read_knowledge(truth, list(map(str, columns)))
    if not isinstance(truth, EdgeList) and len(nodes := read_graph(truth)[1]) != len(columns):
        raise _different_nodes(columns, nodes)
    return marks_over(truth, columns)


def _covering(found: Any, columns: Sequence[Hashable]) -> Any:
    """`found`, unless it lacks columns. A networkx graph may, since one built from its edges has no isolated nodes."""
    if not isinstance(found, nx.Graph) and len(nodes := read_graph(found)[1]) != len(columns):
        raise _different_nodes(nodes, columns)
    return found


def _columns(found: Any, truth: Any) -> Sequence[Hashable]:
    """The variables, as far as the two graphs tell them."""
    own = read_graph(found)[1]
    if isinstance(truth, BackgroundKnowledge):  # A networkx graph may lack its isolated nodes.
        tiered = [node.get_name() for node in truth.tier_value_map if isinstance(found, nx.Graph)]
        return list({str(node): node for node in (*tiered, *own)}.values())
    true = read_graph(truth)[1]
    for matrix, pairs, named in ((found, truth, true), (truth, found, own)):
        if isinstance(matrix, np.ndarray) and isinstance(pairs, EdgeList):
            if not set(named) <= set(range(len(matrix))):
                raise ValueError("A list of pairs does not say what the matrix's rows stand for. Pass node_names=.")
            return range(len(matrix))
    if isinstance(truth, EdgeList) and isinstance(found, nx.Graph):
        return list({str(node): node for node in (*own, *true)}.values())
    if isinstance(truth, EdgeList | np.ndarray):
        true = own
    elif not isinstance(found, np.ndarray) and not set(map(str, own)) <= set(map(str, true)):
        raise _different_nodes(own, true)
    numbered = [nodes for nodes in (range(len(true)), default_names(len(true))) if set(nodes) == set(true)]
    return numbered[0] if numbered and not isinstance(found, Discovery) else true


def _different_nodes(found: Sequence[Hashable], true: Sequence[Hashable]) -> ValueError:
    own, other = set(map(str, found)), set(map(str, true))
    return ValueError(
        f"The graphs have different nodes: {sorted(own - other)} only in the one found, and {sorted(other - own)} "
        "only in the true one. Name the data's columns with node_names=, add isolated nodes to the true graph, or "
        "give its unobserved nodes the attribute hidden=True."
    )


def score_marks(found: np.ndarray, truth: np.ndarray | Knowledge, against: str) -> dict[str, Any]:
    if isinstance(truth, Knowledge):
        in_order, arrows = truth.forbidden.T & ~truth.forbidden, arrowheads(found) & ~arrowheads(found).T
        edges = arrows, arrows.T, skeleton(found) & ~arrows & ~arrows.T
        return {name: int((which & in_order).sum()) for name, which in zip(ORDER_METRICS, edges, strict=True)}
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


def _ancestral_graph(dag: nx.DiGraph) -> nx.DiGraph:
    """Richardson and Spirtes (2002): two nodes are adjacent unless their observed ancestors separate them."""
    observed = [node for node, hidden in dag.nodes(data="hidden") if not hidden]
    above = {node: nx.ancestors(dag, node).intersection(observed) for node in observed}
    marks = np.zeros((len(observed), len(observed)), dtype=int)
    for (i, a), (j, b) in combinations(enumerate(observed), 2):
        if not nx.is_d_separator(dag, {a}, {b}, (above[a] | above[b]) - {a, b}):
            marks[i, j], marks[j, i] = (TAIL if a in above[b] else ARROW), (TAIL if b in above[a] else ARROW)
    return to_networkx(marks, observed, {})
