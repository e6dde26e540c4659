from itertools import combinations, product

import gadjid
import networkx as nx
import numpy as np
import pytest
from causallearn.graph.AdjacencyConfusion import AdjacencyConfusion
from causallearn.graph.ArrowConfusion import ArrowConfusion
from causallearn.graph.SHD import SHD
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.DAG2CPDAG import dag2cpdag
from hypothesis import given, settings
from hypothesis import strategies as st

import causallearn_kernels as ck
from causallearn_kernels.api.edge_sets import read_graph
from causallearn_kernels.data.table import as_table
from causallearn_kernels.graph.marks import directed, from_dag, undirected
from causallearn_kernels.host.graphs import to_general_graph
from causallearn_kernels.study import sid
from causallearn_kernels.study.metrics import observed_truth

seeds = st.integers(0, 10**6)


def general(marks):
    return to_general_graph(marks, [f"X{k + 1}" for k in range(len(marks))])


def random_dag(seed, nodes=6, edges=7):
    return nx.to_numpy_array(ck.simulate("linear", nodes=nodes, edges=edges, rows=2, rng=seed)[1]) != 0


def random_mixed(seed):
    dag = random_dag(seed, edges=10)
    return np.random.default_rng(seed).choice([-1, 1, 2], dag.shape) * (dag | dag.T)


def gadjid_sid(truth, guess):
    return gadjid.sid(truth.astype(np.int8), guess.astype(np.int8), edge_direction="from row to column")[1]


def extensions(marks):
    """By brute force, the DAGs that orient the undirected edges and add no collider."""
    lines = np.argwhere(np.triu(undirected(marks)))

    def colliders(arcs):
        pairs = [(a, b) for a, b in combinations(range(len(arcs)), 2) if not marks[a, b]]
        return {(a, b, c) for a, b in pairs for c in np.flatnonzero(arcs[a] & arcs[b])}

    for steps in product((1, -1), repeat=len(lines)):
        dag = directed(marks)
        for line, step in zip(lines, steps, strict=True):
            dag[tuple(line[::step])] = True
        if colliders(dag) == colliders(directed(marks)) and nx.is_directed_acyclic_graph(nx.DiGraph(dag)):
            yield dag


@given(seeds, seeds)
def test_mixed_graphs_score_as_in_causal_learn(first, second):
    found, truth = general(random_mixed(first)), general(from_dag(random_dag(second)))
    scores, arrows, pairs = ck.metrics(found, truth), ArrowConfusion(truth, found), AdjacencyConfusion(truth, found)
    assert scores["shd"] == SHD(truth, found).get_shd()
    assert scores["adjacency_precision"] == pytest.approx(pairs.get_adj_precision())
    assert scores["adjacency_recall"] == pytest.approx(pairs.get_adj_recall())
    assert scores["arrowhead_precision"] == pytest.approx(arrows.get_arrows_precision())
    assert scores["arrowhead_recall"] == pytest.approx(arrows.get_arrows_recall())
    wrong = arrows.get_arrows_fp() + arrows.get_arrows_fn()
    assert scores["arrowhead_f1"] == pytest.approx(arrows.get_arrows_tp() / (arrows.get_arrows_tp() + wrong / 2))


@given(seeds, seeds)
def test_dags_score_as_in_gadjid(first, second):
    found, truth = random_dag(first), random_dag(second)
    scores = ck.metrics(nx.DiGraph(found), nx.DiGraph(truth))
    assert scores["shd"] == gadjid.shd(truth.astype(np.int8), found.astype(np.int8))[1]
    assert scores["sid_low"] == scores["sid_high"] == gadjid_sid(truth, found)


@given(seeds, seeds)
def test_against_class_compares_the_cpdags(first, second):
    found, truth = (general(from_dag(random_dag(seed))) for seed in (first, second))
    assert ck.metrics(found, truth, against="class")["shd"] == SHD(dag2cpdag(truth), dag2cpdag(found)).get_shd()


@settings(max_examples=80)
@given(seeds, st.integers(4, 9), st.sampled_from(["cpdag", "cpdag and true arrows", "any arrows"]))
def test_sid_range_equals_brute_force(seed, edges, kind):
    dag, truth = random_dag(seed, edges=edges), random_dag(seed + 1)
    marks = dag2cpdag(general(from_dag(dag))).graph if kind != "any arrows" else -(dag | dag.T).astype(int)
    shown = np.random.default_rng(seed).random(dag.shape) < (0 if kind == "cpdag" else 0.3)
    marks[shown & (dag.T if kind != "any arrows" else np.triu(dag | dag.T))] = 1
    distances = [gadjid_sid(truth, member) for member in extensions(marks)] or [np.nan]
    scores = ck.metrics(general(marks), general(from_dag(truth)))
    np.testing.assert_equal((scores["sid_low"], scores["sid_high"]), (min(distances), max(distances)))


def test_sid_range_of_a_clique():
    order = nx.DiGraph(combinations(range(6), 2))
    scores = ck.metrics(nx.complete_graph(6), order)
    assert (scores["sid_low"], scores["sid_high"]) == (0, 6 * 5)


def test_sid_range_of_a_class_too_large_to_list():
    chains = nx.disjoint_union_all([nx.path_graph(3, nx.DiGraph)] * 30)  # 3^30 DAGs
    scores = ck.metrics(chains.to_undirected(), chains)
    assert (scores["sid_low"], scores["sid_high"]) == (0, 6 * 30)


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        (nx.cycle_graph(4), "no DAG"),
        (nx.cycle_graph(4, nx.DiGraph), "no DAG"),
        (nx.DiGraph([(0, 1, {"kind": "<->"}), (1, 0, {"kind": "<->"})]), "bidirected"),
        (nx.complete_graph(4), "too many"),
    ],
)
def test_an_undefined_sid_is_explained(found, reason, monkeypatch):
    monkeypatch.setattr(sid, "MAX_GROUPS", 3)
    scores = ck.metrics(found, nx.path_graph(4, nx.DiGraph))
    assert np.isnan(scores["sid_low"])
    assert reason in scores["sid_note"]


def test_precision_of_no_claims_is_undefined():
    scores = ck.metrics(nx.DiGraph(), nx.DiGraph([("a", "b")]))
    assert np.isnan(scores["arrowhead_precision"])
    assert (scores["shd"], scores["arrowhead_recall"], scores["arrowhead_f1"]) == (1, 0, 0)


@given(seeds)
def test_hidden_nodes_leave_the_pairs_that_no_observed_set_separates(seed):
    data, dag = ck.simulate("linear", nodes=5, edges=4, hidden=2, rows=2, rng=seed)
    marks, names = read_graph(observed_truth(dag, "dag"))
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        rest = set(data) - {a, b}
        subsets = [set(given) for size in range(4) for given in combinations(rest, size)]
        assert (marks[i, j] == 0) == any(nx.is_d_separator(dag, a, b, subset) for subset in subsets)
        assert (marks[i, j] == -1) == (marks[i, j] != 0 and nx.has_path(dag, a, b))


@given(seeds)
def test_a_discovery_is_read_alike_in_each_of_its_forms(seed):
    found = ck.Discovery("any", as_table(np.eye(6)), random_mixed(seed))
    for form in (found, found.cg, found.to_networkx(), {"G": found.G}, (found.G, [])):
        assert ck.metrics(form, found.G)["shd"] == 0


def test_the_hosts_names_are_positions_even_when_a_column_has_such_a_name():
    data, dag = ck.simulate("linear", graph=[("X1", "X2"), ("X3", "X2")])
    data = data[["X2", "X1", "X3"]]
    assert ck.metrics(pc(data.to_numpy(), show_progress=False), dag, node_names=data.columns)["shd"] == 0


@pytest.mark.parametrize(
    ("found", "options", "error", "message"),
    [
        (nx.DiGraph([("a", "B")]), {}, ValueError, r"\['B'\] only in the one found"),
        (nx.DiGraph([("a", "a")]), {}, ValueError, "itself"),
        (np.full((3, 3), 0.4), {}, TypeError, "boolean array"),
        (nx.DiGraph(), {"against": "cpdag"}, ValueError, "'class'"),
    ],
)
def test_refusals(found, options, error, message):
    with pytest.raises(error, match=message):
        ck.metrics(found, nx.DiGraph([("a", "b")]), **options)
