"""The DAG searches and firmness against brute force over all DAGs."""

from functools import cache
from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causallearn_kernels as ck
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import ancestors, has_cycle, undirected
from causallearn_kernels.graph.orientation import cpdag
from causallearn_kernels.scores.local import LocalScore
from causallearn_kernels.scores.ordinal.score import OrdinalScore
from causallearn_kernels.search.score import equivalence, parent_sets
from causallearn_kernels.search.score.exhaustive import exhaustive_search
from causallearn_kernels.search.score.families import Families, members, to_dag
from causallearn_kernels.search.score.families import parent_sets as parents_of
from causallearn_kernels.search.score.firmness import judge_arrows, least_rise, nearest_rivals
from causallearn_kernels.search.score.greedy import greedy_search, restarted_search
from causallearn_kernels.search.score.order_search import order_search
from causallearn_kernels.search.score.rivals import challenge

SEEDS = st.integers(0, 10**6)


class RandomScore(LocalScore):
    """Arbitrary costs, so that no search can lean on the structure of a real score."""

    rows = 100

    def __init__(self, width, seed):
        rng = np.random.default_rng(seed)
        self.penalties, self.table = rng.uniform(0, 8, width), rng.uniform(0, 30, (width, 2**width))

    def costs(self, families):
        return np.array([self.table[c, sum(1 << k for k in s)] + self.penalty((c, s)) for c, s in families])

    def penalty(self, family):
        return self.penalties[family[0]] * (1 + self.penalties[list(family[1])].sum() / 4)

    def effort(self, family):
        return 1.0


@cache
def all_dags(width):
    pairs = np.triu_indices(width, 1)
    upper = np.zeros((2 ** len(pairs[0]), width, width), bool)
    upper[:, *pairs] = list(product([False, True], repeat=len(pairs[0])))
    flat = np.concatenate([upper[:, order][:, :, order] for order in map(list, permutations(range(width)))])
    return flat[np.unique(flat.reshape(len(flat), -1) @ 2 ** np.arange(width**2), return_index=True)[1]]


def brute_force(score, knowledge, cap):
    """Every DAG's deviance, and its cost, which is infinite if it breaks a constraint."""
    width = len(score.penalties)
    dags, sets = all_dags(width), [members(k) for k in range(2**width)]
    families = [(c, tuple(k for k in s if k != c)) for c in range(width) for s in sets]
    costs, penalties = (
        np.reshape(table, (width, -1))[range(width), dags.transpose(0, 2, 1) @ 2 ** np.arange(width)].sum(axis=1)
        for table in (score.costs(families), list(map(score.penalty, families)))
    )
    broken = ((dags & knowledge.forbidden) | (~dags & knowledge.required)).any(axis=(1, 2))
    return costs - penalties, np.where(broken | (dags.sum(axis=1).max(axis=1) > cap), np.inf, costs)


def constraints(width, seed, constrained):
    if not constrained:
        return Knowledge.none(width), width
    rng = np.random.default_rng(seed)
    a, b = rng.choice(width, 2, replace=False)
    forbidden, required = rng.random((width, width)) < 0.2, np.zeros((width, width), bool)
    required[a, b], forbidden[a, b], forbidden[b, a] = True, False, True
    return Knowledge(forbidden, required), int(rng.integers(1, width))


def ordinal_score(kind, width, edges, rows, seed, link="probit"):
    data, _ = ck.simulate(kind, nodes=width, edges=edges, rows=rows, categories=3 + seed % 3, rng=seed)
    return OrdinalScore(np.array([np.unique(data[name], return_inverse=True)[1] for name in data]), link)


def test_there_are_as_many_dags_as_robinson_counted():
    assert [len(all_dags(width)) for width in (4, 5)] == [543, 29281]


@given(SEEDS, st.sampled_from([4, 5]), st.booleans(), st.sampled_from(["random", "ordinal", "likert"]))
def test_exhaustive_is_brute_force(seed, width, constrained, kind):
    score = RandomScore(width, seed) if kind == "random" else ordinal_score(kind, width, width + 1, 300, seed)
    families = Families(score, *(limits := constraints(width, seed, constrained)))
    dag = exhaustive_search(families)
    assert not has_cycle(dag)
    assert families.total(dag) == pytest.approx(brute_force(score, *limits)[1].min(), abs=1e-4)


@pytest.mark.parametrize(("kind", "rows", "constrained"), [("likert", 400, 0), ("ordinal", 60, 0), ("ordinal", 300, 1)])
def test_bounds_skip_sets_but_lose_no_contender(kind, rows, constrained, monkeypatch):
    monkeypatch.setattr(parent_sets, "BOUND_PAYOFF", 1.0)
    score, knowledge = ordinal_score(kind, 8, 12, rows, 3), constraints(8, 3, constrained)[0]
    bounded, plain = Families(score, knowledge, 8), Families(score, knowledge, 8)
    parent_sets.score_contenders(bounded)
    plain.evaluate(product(range(8), range(256)))
    assert sum(map(len, bounded.scored)) < sum(map(len, plain.scored))
    for child, costs in enumerate(plain.scored):
        needed = {s for s in costs if all(costs[s] < costs[t] for t in costs if t != s and t & s == t)}
        assert needed <= {s for _, s in bounded.contenders(child)}


def steepest_descent(families, dag):
    """The paper's algorithm, word for word."""
    while True:
        neighbours = []
        for i, j in permutations(range(len(dag)), 2):
            toggled = dag.copy()
            toggled[i, j] ^= True
            neighbours.append(toggled)
            if dag[i, j]:
                neighbours.append(toggled.copy())
                neighbours[-1][j, i] = True
        best = min((graph for graph in neighbours if not has_cycle(graph)), key=families.total)
        if families.total(best) > families.total(dag) - 1e-6:
            return dag
        dag = best


@given(SEEDS, st.booleans())
def test_greedy_is_the_papers_algorithm(seed, constrained):
    knowledge, cap = constraints(6, seed, constrained)
    fast, slow = (Families(RandomScore(6, seed), knowledge, cap) for _ in range(2))
    assert (greedy_search(fast, knowledge.required) == steepest_descent(slow, knowledge.required)).all()


def test_screening_does_not_change_the_greedy_path():
    screened, plain = (ordinal_score("likert", 20, 28, 400, 2) for _ in range(2))
    plain.promising = lambda families, candidates: candidates
    searches = [Families(score, Knowledge.none(20), 20) for score in (screened, plain)]
    assert np.array_equal(*(greedy_search(families, np.zeros((20, 20), bool)) for families in searches))
    assert 1.5 * sum(map(len, searches[0].scored)) < sum(map(len, searches[1].scored))


@given(SEEDS, st.booleans())
def test_orders_and_restarts_obey_constraints_and_never_lose_to_greedy(seed, constrained):
    knowledge, cap = constraints(7, seed, constrained)
    families, rng = Families(RandomScore(7, seed), knowledge, cap), np.random.default_rng(0)
    greedy = greedy_search(families, knowledge.required)
    for dag in (
        order_search(families, greedy, rng),
        challenge(families, greedy).dag,
        restarted_search(families, knowledge.required, 3, rng),
    ):
        assert not has_cycle(dag)
        assert families.total(dag) <= families.total(greedy) + 1e-6 < np.inf


def test_the_order_search_reaches_optima_that_greedy_misses():
    gaps = []
    for seed in range(6):
        families = Families(ordinal_score("likert", 9, 14, 500, seed), Knowledge.none(9), 9)
        greedy = greedy_search(families, np.zeros((9, 9), bool))
        dags = greedy, order_search(families, greedy, np.random.default_rng(0)), exhaustive_search(families)
        gaps.append([families.total(dag) - families.total(dags[2]) for dag in dags[:2]])
    greedy_gaps, order_gaps = np.transpose(gaps)
    assert (greedy_gaps > 1).sum() >= 3
    assert order_gaps == pytest.approx(0, abs=1e-4)


@given(SEEDS, st.booleans())
def test_equivalent_rivals_and_the_best_of_a_class_are_brute_force(seed, constrained):
    score, limits, dags = RandomScore(5, seed), constraints(5, seed, constrained), all_dags(5)
    costs = brute_force(score, *limits)[1]
    own = np.random.default_rng(seed).choice(np.flatnonzero(costs < np.inf))
    dag, skeleton = dags[own], dags[own] | dags[own].T

    def colliders(graph):
        triples = ((a, b, c) for a, b in combinations(range(5), 2) for c in range(5))
        return {(a, b, c) for a, b, c in triples if graph[a, c] and graph[b, c] and not skeleton[a, b]}

    alike = np.flatnonzero(((dags | dags.transpose(0, 2, 1)) == skeleton).all(axis=(1, 2)) & (costs < np.inf))
    alike = [k for k in alike if colliders(dags[k]) == colliders(dag)]
    families = Families(score, *limits)
    families.total(dag)
    best = equivalence.MarkovClass(families, cpdag(dag)).best_dag(dag)
    assert families.total(best) == pytest.approx(costs[alike].min())

    reversal_cost = least_rise(families, dag, nearest_rivals(families, dag).rivals)
    reversible = ancestors(undirected(cpdag(dag)))
    for i, j in np.argwhere(dag):
        near = [k for k in alike if (dags[k] == dag)[:, ~reversible[j]].all()]  # Other components stay as they are.
        rival = min((k for k in near if dags[k, j, i]), key=costs.__getitem__, default=None)
        if reversible[i, j]:
            assert reversal_cost[i, j] == pytest.approx(np.inf if rival is None else costs[rival] - costs[own])


@given(SEEDS, st.booleans())
def test_every_rival_is_a_dearer_dag_that_turns_its_arrow_round(seed, constrained):
    knowledge, cap = constraints(6, seed, constrained)
    families = Families(RandomScore(6, seed), knowledge, cap)
    dag, rivals = challenge(families, greedy_search(families, knowledge.required))
    assert set(rivals) == set(map(tuple, np.argwhere(dag).tolist()))
    for arc, own in rivals.items():
        assert own or knowledge.required.any()
        for rival in own:
            other = to_dag([dict(rival).get(child, nodes) for child, nodes in enumerate(parents_of(dag))])
            assert not has_cycle(other)
            assert not ancestors(other)[arc]
            assert families.total(dag) - 1e-6 <= families.total(other) < np.inf


def test_a_class_too_large_to_weigh_stays_undirected(monkeypatch):
    monkeypatch.setattr(equivalence, "MAX_FAMILIES", 20)
    families, dag = Families(RandomScore(6, 0), Knowledge.none(6), 6), np.triu(np.ones((6, 6), bool), 1)
    families.total(dag)
    assert (judge_arrows(families, nearest_rivals(families, dag)).decided_by == "").all()


def test_a_long_chain_is_weighed():
    data, _ = ck.simulate("ordinal", graph=nx.path_graph(70, nx.DiGraph), rows=500, effect=2)
    edges = ck.ocd(data, search="greedy").edges
    assert (edges.decided_by == "fit").sum() > 55
