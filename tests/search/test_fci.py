from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from causallearn_kernels.graph import marks as m
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.pag import apply_rules
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.fci import run_fci

seeds = st.integers(0, 10**6)


def oracle(graph):
    return lambda x, y, given: float(nx.is_d_separator(graph, {x}, {y}, set(given)))


def search(test, width, knowledge=None, max_k=None):
    knowledge = knowledge or Knowledge.none(width)
    return run_fci(TestCache(test, knowledge, max_k=max_k), knowledge)


def random_dag(seed, width):
    rng = np.random.default_rng(seed)
    return m.reorder(np.triu(rng.random((width, width)) < rng.uniform(0.2, 0.45), 1), rng.permutation(width))


def with_hidden_causes(width, arcs, confounded):
    graph = nx.empty_graph(width, create_using=nx.DiGraph)
    graph.add_edges_from([*arcs, *((width + k, end) for k, pair in enumerate(confounded) for end in pair)])
    return graph


def adjacencies(graph, width):
    """Two nodes can be separated exactly when their observed ancestors separate them."""
    return {
        (x, y)
        for x, y in combinations(range(width), 2)
        if not oracle(graph)(x, y, (nx.ancestors(graph, x) | nx.ancestors(graph, y)) & set(range(width)) - {x, y})
    }


@settings(max_examples=60)
@given(seeds)
@example(23)  # The host's rule 10 errs here,
@example(122)  # and its rule 5 here.
def test_with_an_oracle_every_edge_and_mark_is_true(seed):
    dag = random_dag(seed, 10)
    graph, causes = nx.DiGraph(dag), m.ancestors(dag)[:7, :7]
    marks = search(oracle(graph), 7)
    assert {tuple(sorted(edge[:2])) for edge in m.edge_list(marks)} == adjacencies(graph, 7)
    assert causes[marks == m.TAIL].all()
    assert not causes[marks == m.ARROW].any()


@pytest.mark.parametrize(
    ("arcs", "confounded"),
    [
        ([(0, 2), (1, 2), (3, 0), (3, 1), (3, 2)], []),  # Rule 3.
        ([(0, 1), (1, 3), (2, 3)], [(1, 2)]),  # Rule 4.
        ([(0, 1), (0, 2), (1, 3), (2, 3)], []),  # Rule 9.
        ([(0, 1), (0, 2), (1, 3), (2, 3), (0, 3), (1, 4), (2, 4), (4, 3)], []),
    ],
)
def test_each_circle_is_open_in_both_ways(arcs, confounded):
    width = np.max(arcs) + 1
    truth = oracle(with_hidden_causes(width, arcs, confounded))
    marks = search(truth, width)
    questions = [
        (x, y, given)
        for x, y in np.argwhere(np.triu(marks == m.NONE, 1)).tolist()
        for size in range(width - 1)
        for given in combinations(set(range(width)) - {x, y}, size)
    ]
    equivalent = []
    for choice in product((m.TAIL, m.ARROW), repeat=(marks == m.CIRCLE).sum()):
        filled = marks.copy()
        filled[marks == m.CIRCLE] = choice
        if not (m.undirected(filled).any() or m.ancestors(m.directed(filled))[filled == m.ARROW].any()):
            pairs = np.argwhere(np.triu((filled == m.ARROW) & (filled.T == m.ARROW))).tolist()
            rival = oracle(with_hidden_causes(width, np.argwhere(m.directed(filled)).tolist(), pairs))
            equivalent += [choice] * all(rival(*question) == truth(*question) for question in questions)
    assert np.ptp(equivalent, axis=0).all()


def test_a_pair_that_only_possible_dsep_separates():
    # Spirtes, Glymour and Scheines' example: 0 and 4 are independent given {1, 2, 3} alone.
    graph = with_hidden_causes(5, [(1, 4), (3, 0), (2, 1), (2, 3)], [(0, 1), (3, 4)])
    assert search(oracle(graph), 5)[0, 4] == m.NONE
    assert search(oracle(graph), 5, max_k=2)[0, 4] != m.NONE


@settings(max_examples=150)
@given(seeds)
def test_with_an_oracle_and_true_knowledge_every_mark_is_true(seed):
    rng, dag = np.random.default_rng(seed), random_dag(seed, 10)
    graph, causes, direct = nx.DiGraph(dag), m.ancestors(dag)[:7, :7], dag[:7, :7]
    depth = np.array([len(nx.ancestors(graph, k)) // 2 for k in range(7)], dtype=float)
    tiers = np.where(rng.random(7) < rng.choice([0, 0.7]), depth, np.nan)
    required = direct & (rng.random((7, 7)) < 0.15)
    banned = ~direct & ~np.eye(7, dtype=bool) & (rng.random((7, 7)) < 0.3)
    knowledge = Knowledge(banned | (tiers[:, None] > tiers) | m.ancestors(required).T, required, tiers)
    marks = search(oracle(graph), 7, knowledge)
    permitted = {pair for pair in adjacencies(graph, 7) if not knowledge.excluded[pair]}
    assert {tuple(sorted(edge[:2])) for edge in m.edge_list(marks)} == permitted
    assert causes[marks == m.TAIL].all()
    assert not causes[marks == m.ARROW].any()
    assert (marks[m.skeleton(marks) & (tiers[:, None] > tiers)] == m.ARROW).all()


def test_an_instruments_ban_is_no_denial_of_its_indirect_effect():
    banned = np.zeros((3, 3), dtype=bool)
    banned[0, 2] = True
    marks = search(oracle(with_hidden_causes(3, [(0, 1), (1, 2)], [(1, 2)])), 3, Knowledge(banned, banned & False))
    assert {kind for *_, kind in m.edge_list(marks)} == {"o-o"}


def test_a_ban_does_not_rule_out_a_hidden_cause():
    later = np.array([[False, False], [True, False]])
    assert m.edge_list(search(lambda *_: 0.0, 2, Knowledge(later, np.zeros_like(later)))) == [(0, 1, "o->")]


@settings(max_examples=60)
@given(seeds, st.sampled_from([1, 2, None]))
def test_erratic_tests_cannot_break_knowledge_max_k_or_acyclicity(seed, max_k):
    rng = np.random.default_rng(seed)
    believed = random_dag(seed, 8)
    required = believed & (rng.random((8, 8)) < 0.3)
    knowledge = Knowledge((~believed & (rng.random((8, 8)) < 0.15)) | m.ancestors(required).T, required)
    sizes = []
    marks = search(lambda x, y, given: sizes.append(len(given)) or 0.056 * rng.random(), 8, knowledge, max_k)
    assert m.directed(marks)[required].all()
    assert not m.directed(marks)[knowledge.forbidden].any()
    assert not marks[knowledge.excluded].any()
    assert not m.has_cycle(m.directed(marks))
    assert {kind for *_, kind in m.edge_list(marks)} <= {"-->", "<->", "o->", "o-o"}
    assert max(sizes) <= (max_k or 6)


@pytest.mark.parametrize(("longest", "mark"), [(1, m.CIRCLE), (2, m.TAIL), (-1, m.TAIL)])
def test_a_discriminating_path_is_followed_only_so_far(longest, mark):
    # 0 *-> 1 <-> 2 <-* 3, and all but 0 are parents of 4.
    adjacent = nx.to_numpy_array(nx.Graph([(0, 1), (1, 2), (2, 3), (1, 4), (2, 4), (3, 4)]), range(5)) > 0
    marks = np.where(adjacent, m.CIRCLE, m.NONE)
    marks[[1, 1, 2, 2, 4, 4], [0, 2, 1, 3, 1, 2]] = m.ARROW
    marks[[1, 2], 4] = m.TAIL
    apart = np.zeros((5, 5), dtype=bool)
    apart[0, 4] = apart[4, 0] = True
    assert apply_rules(marks, apart, lambda *_: (1, 2, 3), longest)[3, 4] == mark


@pytest.mark.parametrize("tail", [(0, 1), (1, 2)])
def test_an_arrowhead_follows_a_path_with_one_directed_edge(tail):
    marks = m.CIRCLE * (1 - np.eye(3, dtype=int))
    marks[[1, 2], [0, 1]] = m.ARROW
    marks[tail] = m.TAIL
    assert apply_rules(marks, np.zeros((3, 3), dtype=bool), None, -1)[2, 0] == m.ARROW
