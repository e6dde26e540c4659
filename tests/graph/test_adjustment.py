"""Adjustment sets against d-separation in every DAG that fits the graph."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causallearn_kernels as ck
from causallearn_kernels.api.discovery import ScoreDiscovery
from causallearn_kernels.api.edge_sets import marks_over
from causallearn_kernels.data.table import as_table
from causallearn_kernels.graph import marks as m
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.orientation import cpdag

pytestmark = pytest.mark.filterwarnings("ignore:.*cannot cause")

WIDTH = 6
TABLE = as_table(np.random.default_rng(0).normal(size=(30, WIDTH)), node_names=range(WIDTH))
seeds = st.integers(0, 10**6)


def random_dag(rng, density=0.45):
    return m.reorder(np.triu(rng.random((WIDTH, WIDTH)) < density, 1), rng.permutation(WIDTH))


def colliders(dag):
    triples = ((a, node, b) for node in dag for a, b in combinations(sorted(dag.pred[node]), 2))
    return {(a, node, b) for a, node, b in triples if not (dag.has_edge(a, b) or dag.has_edge(b, a))}


def orientations(marks):
    lines = np.argwhere(np.triu(m.undirected(marks))).tolist()
    for steps in product((1, -1), repeat=len(lines)):
        dag = nx.DiGraph(m.directed(marks))
        dag.add_edges_from(line[::step] for line, step in zip(lines, steps, strict=True))
        if nx.is_directed_acyclic_graph(dag):
            yield dag


def is_valid(dag, cause, outcome, given):
    """Pearl's back-door criterion."""
    cut = nx.restricted_view(dag, [], list(dag.out_edges(cause)))
    return not given & nx.descendants(dag, cause) and nx.is_d_separator(cut, cause, outcome, given)


def assert_one_valid_set_per_reading(found, dags):
    for cause, outcome in [(0, 1), (2, 3), (4, 5)]:
        sets = found.adjustment_sets(cause, outcome)
        forward = [dag for dag in dags if not dag.has_edge(outcome, cause)]
        assert len(sets) == len({frozenset(dag.pred[cause]) for dag in forward})
        assert all(any(is_valid(dag, cause, outcome, given) for given in sets) for dag in forward)
        assert all(any(is_valid(dag, cause, outcome, given) for dag in forward) for given in sets)


@settings(max_examples=60)
@given(seeds, st.sampled_from([0, 0.25]))
def test_a_markov_class_with_knowledge(seed, known):
    rng = np.random.default_rng(seed)
    dag = random_dag(rng)
    required = dag & (rng.random(dag.shape) < known)
    marks = cpdag(dag, Knowledge(required.T, required))
    fitting = [member for member in orientations(marks) if colliders(member) == colliders(nx.DiGraph(dag))]
    assert_one_valid_set_per_reading(ck.Discovery("PC", TABLE, marks), fitting)


@given(seeds)
def test_open_edges_of_a_score_may_form_colliders(seed):
    rng = np.random.default_rng(seed)
    dag = random_dag(rng)
    marks = m.from_dag(dag | (dag.T & (rng.random(dag.shape) < 0.6)))
    found = ScoreDiscovery("OCD", TABLE, marks, dag=dag, bic=0, search="greedy")
    assert_one_valid_set_per_reading(found, list(orientations(marks)))


def offered_sets(found, truth):
    """Checks each answer against the true DAG, and counts the sets for true effects."""
    count = 0
    for cause, outcome in product(range(WIDTH), repeat=2):
        try:
            sets = found.adjustment_sets(cause, outcome)
        except ValueError:
            continue
        acts = nx.has_path(truth, cause, outcome)
        assert len(sets) == 1 or not acts
        assert all(is_valid(truth, cause, outcome, given) for given in sets)
        count += acts
    return count


def with_hidden_causes(seed):
    rng = np.random.default_rng(seed)
    truth = nx.DiGraph(random_dag(rng, 0.3))
    truth.add_edges_from((WIDTH + k, int(child)) for k in range(2) for child in rng.choice(WIDTH, 2, replace=False))
    return truth


def test_every_set_from_a_pag_is_valid_in_the_true_dag():
    count = 0
    for truth in map(with_hidden_causes, range(60)):
        found = ck.fci(TABLE, indep_test="d_separation", true_dag=truth)
        count += offered_sets(found, truth)
    assert count > 10


def test_every_set_beside_bidirected_edges_is_valid():
    count = 0
    for truth in map(with_hidden_causes, range(40)):
        marks = marks_over(truth.subgraph(range(WIDTH)), range(WIDTH))
        for a, b in (truth[WIDTH], truth[WIDTH + 1]):
            truth.remove_edges_from([(a, b), (b, a)])
            marks[a, b] = marks[b, a] = m.ARROW
        count += offered_sets(ck.Discovery("KCL", TABLE, marks), truth)
    assert count > 100


def written(*edges, method="KCL", **options):
    rows = [dict(zip(("source", "kind", "target"), edge.split(), strict=True)) for edge in edges]
    table = as_table(TABLE.values, node_names=list("xyabcd"))
    return ck.Discovery(method, table, marks_over(pd.DataFrame(rows), table.labels), **options)


def test_a_hidden_cause_leaves_a_set_or_a_clear_answer():
    assert written("x <-> a", "a --> y", "x --> y").adjustment_sets("x", "y") == [{"a"}]
    assert written("x <-> a", "a <-> y", "x --> y").adjustment_sets("x", "y") == [set()]
    assert written("a o-> x", "x --> y").adjustment_sets("x", "y") == [set()]
    with pytest.raises(ValueError, match="hidden cause may lie behind x <-> a"):
        written("x <-> a", "x --> b", "b --> a", "a --> y").adjustment_sets("x", "y")
    with pytest.raises(ValueError, match="hidden cause may lie behind x --> y"):
        written("x --> y", method="FCI").adjustment_sets("x", "y")


def test_a_reading_without_an_effect_is_announced():
    with pytest.warns(UserWarning, match="In some readings of this graph, 'x' cannot cause 'y'"):
        assert written("x --- y").adjustment_sets("x", "y") == [set()]
    with pytest.warns(UserWarning, match="In this graph"):
        assert written("y --> x").adjustment_sets("x", "y") == []


def test_a_graph_that_fits_no_markov_class_is_read_in_every_way():
    ring = written("x --- a", "a --- c", "c --- b", "b --- x")
    assert ring.adjustment_sets("x", "y") == [set(), {"a"}, {"b"}, {"a", "b"}]


def test_a_reading_that_forces_a_collider_further_on_does_not_count():
    assert written("x --- a", "a --- b", "c --> b").adjustment_sets("x", "y") == [{"a"}]


def test_too_many_open_edges_and_a_cycle_are_refused():
    star = m.from_skeleton(nx.to_numpy_array(nx.star_graph(17), dtype=bool))
    with pytest.raises(ValueError, match=r"17 open edges.*background_knowledge"):
        ck.Discovery("PC", as_table(np.eye(18)), star).adjustment_sets(0, 1)
    with pytest.raises(ValueError, match="cycle"):
        written("x --> a", "a --> b", "b --> x").adjustment_sets("x", "y")


@pytest.mark.parametrize("pair", [(0, 2), (1, 2)])
def test_an_untested_edge_leaves_no_set(pair):
    untested = np.zeros((WIDTH, WIDTH), dtype=bool)
    untested[pair] = True
    with pytest.raises(ValueError, match=r"could not test the edge between '[xy]' and 'a'"):
        written("x --- a", "a --- y", "x --> y", untested=untested).adjustment_sets("x", "y")
