from itertools import permutations

import networkx as nx
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from causallearn_kernels.graph import marks as m
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.orientation import cpdag, meek, orient

seeds = st.integers(0, 10**6)


def random_dag(rng, width):
    return m.reorder(np.triu(rng.random((width, width)) < rng.uniform(0.3, 0.8), 1), rng.permutation(width))


def v_structures(dag):
    return {
        (a, c, b)
        for a, c, b in permutations(range(len(dag)), 3)
        if dag[a, c] and dag[b, c] and not (dag[a, b] or dag[b, a])
    }


def equivalent_dags(dag):
    ranks = map(np.array, permutations(range(len(dag))))
    distinct = {(found := (dag | dag.T) & (rank[:, None] < rank)).tobytes(): found for rank in ranks}
    return [other for other in distinct.values() if v_structures(other) == v_structures(dag)]


def parse(width, *edges):
    marks = np.zeros((width, width), dtype=int)
    symbols = {"-": m.TAIL, "<": m.ARROW, ">": m.ARROW, "o": m.CIRCLE}
    for i, left, _, right, j in edges:
        marks[int(i), int(j)], marks[int(j), int(i)] = symbols[left], symbols[right]
    return marks


@settings(max_examples=150)
@given(seeds, st.sampled_from([0.0, 0.15, 0.3]))
def test_cpdag_directs_exactly_the_edges_shared_by_all_permitted_equivalent_dags(seed, share):
    rng = np.random.default_rng(seed)
    dag = random_dag(rng, 5)
    required = dag & (rng.random(dag.shape) < share / 2)
    forbidden = (~dag & (rng.random(dag.shape) < share)) | required.T
    permitted = [d for d in equivalent_dags(dag) if not (d & forbidden).any()]
    marks = cpdag(dag, Knowledge(forbidden, required))
    assert (m.skeleton(marks) == dag | dag.T).all()
    assert (m.directed(marks) == np.all(permitted, axis=0)).all()


def test_rule_four():
    marks = meek(parse(4, "0---1", "0---2", "0---3", "2-->3", "3-->1"))
    assert m.directed(marks)[0, 1]


def test_a_bidirected_edge_is_kept_and_its_arrowheads_count():
    assert (meek(parse(3, "0<->1", "1---2")) == parse(3, "0<->1", "1-->2")).all()


def test_contradictory_proposals_cancel():
    marks = parse(4, "0-->1", "1---2", "3-->2")
    assert (meek(marks) == marks).all()
    triangle = parse(3, "0---1", "1---2", "0---2")
    assert (orient(triangle, np.roll(np.eye(3, dtype=bool), 1, axis=1)) == triangle).all()


def test_an_excluded_pair_triggers_no_rule():
    marks = parse(3, "0-->1", "1---2")
    assert (meek(marks, Knowledge(parse(3, "0---2") != 0, np.zeros((3, 3), dtype=bool))) == marks).all()


@settings(max_examples=100)
@given(seeds)
def test_meek_makes_no_cycle_and_ignores_node_order_on_any_mixed_graph(seed):
    rng = np.random.default_rng(seed)
    dag = random_dag(rng, 8)
    draw = np.where(dag, rng.random(dag.shape), 0)
    marks = np.select([draw + draw.T > 0.9, draw + draw.T > 0.35], [m.ARROW, m.TAIL], m.from_dag(dag))
    result, order = meek(marks), rng.permutation(8)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(m.directed(result)))
    assert (result == marks)[~m.undirected(marks)].all()
    assert (meek(m.reorder(marks, order)) == m.reorder(result, order)).all()


@given(seeds)
def test_ancestors_agree_with_networkx(seed):
    arcs = np.random.default_rng(seed).random((9, 9)) < 0.15
    closure = nx.transitive_closure(nx.DiGraph(arcs))
    assert (m.ancestors(arcs) == nx.to_numpy_array(closure, dtype=bool)).all()


def test_edges_are_written_toward_their_arrowhead():
    marks = parse(5, "1-->0", "2o->0", "0<->3", "4--o0", "1o-o2")
    assert m.edge_list(marks) == [(0, 3, "<->"), (1, 0, "-->"), (1, 2, "o-o"), (2, 0, "o->"), (4, 0, "--o")]
