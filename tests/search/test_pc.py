import networkx as nx
import numpy as np
import pytest
from causallearn.search.ConstraintBased.PC import pc as host_pc
from causallearn.utils.cit import CIT
from causallearn.utils.PCUtils import UCSepset
from causallearn.utils.PCUtils.SkeletonDiscovery import skeleton_discovery
from hypothesis import given, settings
from hypothesis import strategies as st

from causallearn_kernels.graph import marks as m
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.pc import run_pc

seeds = st.integers(0, 10**6)
RULES = [(1, 3), (1, 1), (0, 2), (0, -1), (2, 4)]


def random_dag(rng, width=7):
    return m.reorder(np.triu(rng.random((width, width)) < rng.uniform(0.2, 0.6), 1), rng.permutation(width))


def oracle(dag):
    graph = nx.DiGraph(dag)
    return lambda x, y, given: float(nx.is_d_separator(graph, {x}, {y}, set(given)))


def search(test, width, knowledge=None, max_k=None, stable=True, rule=(1, 3)):
    knowledge = knowledge or Knowledge.none(width)
    return run_pc(TestCache(test, knowledge, max_k=max_k), knowledge, stable, *rule)


def linear_data(rng, width=8, rows=300):
    weights = random_dag(rng, width) * rng.uniform(0.3, 0.8, (width, width))
    return rng.normal(size=(rows, width)) @ np.linalg.inv(np.eye(width) - weights)


@settings(max_examples=60)
@given(seeds, st.sampled_from(RULES), st.booleans())
def test_an_oracle_gives_the_markov_class(seed, rule, stable):
    dag = random_dag(np.random.default_rng(seed))
    assert (search(oracle(dag), 7, stable=stable, rule=rule) == cpdag(dag)).all()


@settings(max_examples=100)
@given(seeds)
def test_true_knowledge_adds_only_true_arrows(seed):
    rng = np.random.default_rng(seed)
    dag = random_dag(rng)
    required = dag & (rng.random(dag.shape) < 0.2)
    forbidden = (~dag & (rng.random(dag.shape) < 0.4) & ~np.eye(7, dtype=bool)) | required.T
    tiers = np.where(rng.random(7) < rng.choice([0, 0.7]), m.ancestors(dag).sum(axis=0) // 2, np.nan)
    forbidden |= tiers[:, None] > tiers
    marks = search(oracle(dag), 7, Knowledge(forbidden, required, tiers))
    assert (m.skeleton(marks) == dag | dag.T).all()
    assert not (m.directed(marks) & ~dag).any()
    assert m.directed(marks)[dag & forbidden.T].all()


@settings(max_examples=50)
@given(seeds, st.sampled_from(RULES))
def test_false_knowledge_is_obeyed_too_and_no_cycle_arises(seed, rule):
    rng = np.random.default_rng(seed)
    believed = random_dag(rng, 8)
    required = believed & (rng.random((8, 8)) < 0.3)
    knowledge = Knowledge((~believed & (rng.random((8, 8)) < 0.3)) | m.ancestors(required).T, required)
    marks = search(CIT(linear_data(rng), "fisherz"), 8, knowledge, rule=rule)
    assert m.directed(marks)[required].all()
    assert not (m.directed(marks) & knowledge.forbidden).any()
    assert not marks[knowledge.excluded].any()
    assert not m.has_cycle(m.directed(marks))


@given(seeds, st.booleans())
def test_the_skeleton_is_the_hosts(seed, stable):
    data = linear_data(np.random.default_rng(seed))
    expected = host_pc(data, 0.05, "fisherz", stable=stable, show_progress=False).G.graph
    assert (m.skeleton(search(CIT(data, "fisherz"), 8, stable=stable)) == m.skeleton(expected)).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("shortcut", [False, True])
def test_excluding_the_ends_of_a_chain_invents_no_collider(rule, shortcut):
    dag = np.array([[0, 1, shortcut], [0, 0, 1], [0, 0, 0]], dtype=bool)
    ends = np.array([[0, 0, 1], [0, 0, 0], [1, 0, 0]], dtype=bool)
    marks = search(oracle(dag), 3, Knowledge(ends, np.zeros_like(ends)), rule=rule)
    assert m.edge_list(marks) == [(0, 1, "---"), (1, 2, "---")]


@pytest.mark.parametrize("inward", [False, True])
def test_a_hub_needs_only_small_sets(inward):
    dag = np.zeros((17, 17), dtype=bool)
    dag[0, 1:] = True
    dag = dag.T if inward else dag
    sizes = []
    marks = search(lambda x, y, given: sizes.append(len(given)) or oracle(dag)(x, y, given), 17)
    assert (marks == cpdag(dag)).all()
    assert max(sizes) <= 2


@given(seeds, st.sampled_from(RULES), st.integers(0, 2))
def test_max_k_bounds_every_test(seed, rule, max_k):
    sizes = []
    test = oracle(random_dag(np.random.default_rng(seed)))
    search(lambda x, y, given: sizes.append(len(given)) or test(x, y, given), 7, max_k=max_k, rule=rule)
    assert max(sizes) <= max_k


def test_excluded_pairs_are_not_tested():
    asked = set()
    apart = np.not_equal.outer(*2 * [np.array([0, 0, 1, 1])])
    required = np.zeros((4, 4), dtype=bool)
    required[0, 1] = True
    search(lambda x, y, given: asked.add((x, y)) or 0.0, 4, Knowledge(apart | required.T, required))
    assert asked == {(0, 1), (2, 3)}


@given(seeds, st.sampled_from([(0, 1), (1, 1)]))
def test_other_collider_rules_place_the_hosts_arrowheads_when_tests_err(seed, rule):
    data = linear_data(np.random.default_rng(seed), width=6)
    bare = skeleton_discovery(data, 0.05, CIT(data, "fisherz"), show_progress=False)
    expected = (UCSepset.maxp if rule[0] else UCSepset.uc_sepset)(bare, priority=1).G.graph
    if not m.has_cycle(m.directed(expected)) and not (m.arrowheads(expected) & m.arrowheads(expected).T).any():
        assert (search(CIT(data, "fisherz"), 6, rule=rule)[expected == m.ARROW] == m.ARROW).all()


@pytest.mark.parametrize(
    ("rule", "middle_edge"),
    [
        ((1, 0), (1, 2, "-->")),
        ((1, 1), (1, 2, "<->")),
        ((1, 2), (2, 1, "-->")),
        ((1, 3), (1, 2, "-->")),
        ((1, 4), (2, 1, "-->")),
        ((2, 4), (1, 2, "-->")),
    ],
)
def test_the_priority_settles_two_colliders_that_claim_one_edge(rule, middle_edge):
    # The collider at 1 has the more independent ends, and that at 2 the more dependent ones given the middle.
    pvalues = {(0, 2, ()): 0.9, (0, 2, (1,)): 0.1, (1, 3, ()): 0.5, (0, 3, ()): 0.5}
    assert middle_edge in m.edge_list(search(lambda *question: pvalues.get(question, 0.0), 4, rule=rule))


def test_an_untested_pair_is_no_gap_for_meeks_rules():
    required = np.zeros((3, 3), dtype=bool)
    required[0, 1] = True
    marks = search(lambda x, y, given: np.nan if (x, y) == (0, 2) else 0.0, 3, Knowledge(required.T, required))
    assert m.edge_list(marks) == [(0, 1, "-->"), (1, 2, "---")]
