"""Tables drawn from a known DAG."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from causallearn_kernels.data.frames import default_names
from causallearn_kernels.data.options import check_choice, check_count, check_positive
from causallearn_kernels.study.mechanisms import MECHANISMS, Setting, Variable

DEFAULT_NODES = 10


def simulate(
    kind: str = "nonlinear",
    *,
    nodes: int | None = None,
    edges: int | None = None,
    graph: nx.DiGraph | Iterable[tuple[Hashable, Hashable]] | None = None,
    rows: int = 1000,
    hidden: int | Iterable[Hashable] = 0,
    missing: float = 0.0,
    effect: float = 1.0,
    categories: int = 5,
    rng: Any = 0,
) -> tuple[pd.DataFrame, nx.DiGraph]:
    """Draw a table from a given or random DAG.

    Parameters
    ----------
    kind
        Continuous: "linear", "skewed" (linear, other noise), "nonlinear" (additive noise), "post-nonlinear",
        "interacting", "heteroscedastic" or "multiplicative". Discrete: "counts", "nominal", "noisy-or", "ordinal" (the
        OCD model) or "likert" (linear Gaussian traits cut into levels). Or "mixed", with columns of every type.
    nodes, edges
        The size of a random DAG on X1, X2, ..., whose causal order is random too. The default is ten nodes and
        as many edges as nodes.
    graph
        A DiGraph or a list of (cause, effect) pairs, in place of a random DAG.
    rows
        The number of rows.
    hidden
        The nodes to leave out of the table, or a number of hidden causes to add, each of two non-adjacent nodes.
    missing
        The chance that a cell is missing, completely at random.
    effect
        Multiplies every effect. For "ordinal" it is their standard deviation. "noisy-or" has fixed effects.
    categories
        The number of levels of an ordinal, Likert or nominal variable.
    rng
        A seed or a numpy Generator.

    Returns
    -------
    data : DataFrame
    dag : networkx.DiGraph
        The whole DAG. A node that is not in the table has the attribute ``hidden=True``.

    Examples
    --------
    >>> data, dag = simulate("likert", graph=[("stress", "sleep"), ("sleep", "mood")], rows=200)
    >>> data.shape, list(dag.edges)
    ((200, 3), [('stress', 'sleep'), ('sleep', 'mood')])
    """
    mechanism = MECHANISMS[check_choice("kind", kind, MECHANISMS)]
    if kind == "noisy-or" and effect != 1:
        raise ValueError('The effects of "noisy-or" are fixed. Leave effect= out.')
    if not (isinstance(missing, Real) and 0 <= missing < 1):
        raise ValueError(f"missing must be a share from 0 to below 1, such as 0.05, not {missing!r}.")
    if graph is not None and (nodes, edges) != (None, None):
        raise ValueError("Give either graph=, or nodes= and edges= for a random one.")
    rng = np.random.default_rng(rng)
    setting = Setting(
        check_count("rows", rows, 2), check_positive("effect", effect), check_count("categories", categories, 2), rng
    )
    dag = _random_dag(nodes, edges, rng) if graph is None else _given_dag(graph)
    unseen = _add_causes(dag, check_count("hidden", hidden), rng) if isinstance(hidden, Real) else _nodes(dag, hidden)
    nx.set_node_attributes(dag, dict.fromkeys(unseen, True), "hidden")

    variables: dict[Hashable, Variable] = {}
    for node in nx.topological_sort(dag):
        variables[node] = mechanism([variables[parent].cause for parent in dag.predecessors(node)], setting)
    data = pd.DataFrame({node: variables[node].observed for node in dag if not dag.nodes[node].get("hidden")})
    if data.empty:
        raise ValueError("The graph has no node that is not hidden, so there is nothing to observe.")
    if missing:
        nullable = data.astype(dict.fromkeys(data.select_dtypes(bool), "boolean"))
        data = nullable.mask(rng.random(data.shape) < missing)
    return data, dag


def _random_dag(nodes: int | None, edges: int | None, rng: np.random.Generator) -> nx.DiGraph:
    """Edges between pairs drawn uniformly, directed along a random order."""
    nodes = DEFAULT_NODES if nodes is None else check_count("nodes", nodes, 1)
    earlier, later = np.triu_indices(nodes, 1)
    edges = min(nodes, len(earlier)) if edges is None else check_count("edges", edges)
    if edges > len(earlier):
        raise ValueError(f"A DAG on {nodes} nodes has at most {len(earlier)} edges, not {edges}.")
    names = default_names(nodes)
    order = rng.permutation(names).tolist()
    dag = nx.empty_graph(names, nx.DiGraph)
    dag.add_edges_from((order[earlier[k]], order[later[k]]) for k in rng.choice(len(earlier), edges, replace=False))
    return dag


def _given_dag(graph: Any) -> nx.DiGraph:
    if not isinstance(graph, Iterable):
        raise TypeError(f"graph= must be a networkx DiGraph or (cause, effect) pairs, not a {type(graph).__name__}.")
    dag = nx.DiGraph(graph)
    if not nx.is_directed_acyclic_graph(dag):
        raise ValueError(f"graph= must be directed and acyclic, and it has the cycle {nx.find_cycle(dag)}.")
    return dag


def _nodes(dag: nx.DiGraph, names: Any) -> list[Hashable]:
    names = [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in dag]:
        raise ValueError(f"hidden= names {unknown}, which the graph lacks. Its nodes are {list(dag)}.")
    return names


def _add_causes(dag: nx.DiGraph, count: int, rng: np.random.Generator) -> list[Hashable]:
    """Add `count` roots to the DAG, each the cause of its own pair of non-adjacent nodes, and return their names."""
    if not count:
        return []
    nodes = list(dag)
    pairs = np.argwhere(np.triu(nx.to_numpy_array(dag.to_undirected(), weight=None) == 0, 1))
    if count > len(pairs):
        raise ValueError(f"hidden={count} needs as many non-adjacent pairs, and the graph has {len(pairs)}.")
    names: list[Any] = [f"H{k + 1}" for k in range(count + len(nodes)) if f"H{k + 1}" not in dag][:count]
    for name, pair in zip(names, rng.choice(pairs, count, replace=False), strict=True):
        dag.add_edges_from((name, nodes[k]) for k in pair)
    return names
