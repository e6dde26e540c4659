from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from causallearn.graph.Dag import Dag
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.DAG2CPDAG import dag2cpdag
from hypothesis import given
from hypothesis import strategies as st

import causallearn_kernels as ck
from causallearn_kernels.search.constraint.kcl.votes import plain_votes


def edges(found):
    return {" ".join(edge) for edge in found.edges[["source", "kind", "target"]].values}


def random_dag(rng):
    nodes = int(rng.integers(3, 9))
    order = rng.permutation(nodes)
    return nx.DiGraph(np.triu(rng.random((nodes, nodes)) < rng.uniform(0.2, 0.6), 1)[np.ix_(order, order)])


def host_cpdag(dag):
    nodes = [GraphNode(f"X{k + 1}") for k in dag]
    graph = Dag(nodes)
    for cause, effect in dag.edges:
        graph.add_directed_edge(nodes[cause], nodes[effect])
    return dag2cpdag(graph).graph


def test_an_oracle_gives_the_exact_skeleton_and_class_on_200_dags():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        dag = random_dag(rng)
        found = ck.kcl(rng.normal(size=(30, len(dag))), indep_test="d_separation", true_dag=dag)
        np.testing.assert_array_equal(found.G.graph, host_cpdag(dag))
        for x, y in combinations(dag, 2):
            if not found.marks[x, y]:
                assert nx.is_d_separator(dag, x, y, {found.names.index(name) for name in found.separating_set(x, y)})


@pytest.mark.parametrize("kind", ["linear", "nonlinear"])
def test_colliders_are_oriented_and_chains_and_forks_are_not_taken_for_them(kind):
    def collider_share(graph):
        runs = (ck.kcl(ck.simulate(kind, graph=graph, rows=500, rng=seed)[0]) for seed in range(30))
        return np.mean([{"a --> m", "b --> m"} <= edges(found) for found in runs])

    assert collider_share([("a", "m"), ("b", "m")]) >= 0.9
    assert collider_share([("a", "m"), ("m", "b")]) <= 0.1
    assert collider_share([("m", "a"), ("m", "b")]) <= 0.1


def test_a_hidden_cause_gives_a_bidirected_edge():
    graph = [("a", "b"), ("h", "b"), ("h", "c"), ("d", "c")]
    runs = [ck.kcl(ck.simulate("linear", graph=graph, hidden=["h"], rows=500, rng=seed)[0]) for seed in range(20)]
    assert np.mean([edges(found) == {"a --> b", "b <-> c", "d --> c"} for found in runs]) > 0.5


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        (lambda x, noise: x**2 + noise, "x --> y"),
        (lambda x, noise: x + noise, "x --- y"),
        (lambda x, noise: np.exp(x + noise), "x --- y"),
        (lambda x, noise: np.tanh(x + noise), "x --- y"),
    ],
    ids=["additive", "linear and normal", "log scale", "saturating scale"],
)
def test_noise_votes_orient_only_what_additive_noise_identifies(effect, expected):
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    data = {"x": x, "y": effect(x, noise)}
    assert edges(ck.kcl(data)) == {expected}
    assert edges(ck.kcl(data, noise_votes=False)) == {"x --- y"}


@given(st.sampled_from(["nonlinear", "noisy-or", "mixed"]), st.booleans(), st.integers(0, 10**6))
def test_no_cycle_and_no_dependence_on_column_order(kind, shielded, seed):
    data, _ = ck.simulate(kind, nodes=5, edges=7, rows=150, missing=0.02 * (seed % 2), rng=seed)
    found = ck.kcl(data, shielded_votes=shielded)
    arrows = found.edges.query("kind == '-->'")
    assert nx.is_directed_acyclic_graph(nx.DiGraph(zip(arrows.source, arrows.target, strict=True)))
    np.testing.assert_array_equal(ck.kcl(data.iloc[:, ::-1], shielded_votes=shielded).marks[::-1, ::-1], found.marks)


def test_the_skeleton_is_that_of_pc_with_the_same_test():
    data = ck.simulate("nonlinear", nodes=8, edges=10, rows=400)[0].to_numpy()
    np.testing.assert_array_equal(ck.kcl(data).marks != 0, pc(data, 0.05, "hscic", show_progress=False).G.graph != 0)


def test_plain_votes_go_to_the_middle_with_the_largest_ratio():
    def measure(x, y, z=None):
        return 2.0 if z is None else {0: 1.0, 1: 3.0, 2: 0.5}[z]

    votes = plain_votes(measure, [(0, 1, 2), (1, 0, 2), (0, 2, 1)], 3)
    assert np.argwhere(votes).tolist() == [[0, 1], [2, 1]]


def sprinkler():
    rain, hose, *noise = np.random.default_rng(0).normal(size=(4, 200))
    wet = rain + hose + noise[0] / 2
    return {"rain": rain, "hose": hose, "wet": wet, "slip": wet + noise[1]}


@pytest.mark.parametrize("options", [{}, {"literal": True, "permutations": 99}, {"indep_test": "fisherz"}])
def test_edges_explain_themselves(options):
    found = ck.kcl(sprinkler(), **options)
    table = found.edges.set_index("source")
    assert edges(found) == {"rain --> wet", "hose --> wet", "wet --> slip"}
    assert table.step.to_dict() == {"rain": "unshielded vote", "hose": "unshielded vote", "wet": "Meek"}
    assert table.votes_at_target.tolist() == [1, 1, 0]
    assert (table.pvalue <= 0.05).all()
    assert found.separating_set("rain", "hose") == ()
    assert "wet" in found.separating_set("slip", "rain")


def test_literal_kcl_lets_a_triangle_vote():
    a, *noise = np.random.default_rng(0).normal(size=(3, 200))
    b = 0.4 * a + noise[0]
    found = ck.kcl({"a": a, "b": b, "c": a + b + noise[1] / 4}, literal=True, permutations=99)
    assert edges(found) == {"a --- b", "a --> c", "b --> c"}
    assert set(found.edges.step) == {"none", "shielded vote"}


def test_max_k_caps_every_set(capsys):
    data = ck.simulate("linear", nodes=6, edges=9, rows=300)[0]
    ck.kcl(data, max_k=1, verbose=True)
    sets = [line.split("given ")[1].split(":")[0] for line in capsys.readouterr().out.splitlines()]
    assert {given.count("X") for given in sets} == {0, 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"indep_test": "fisher"}, "'fisherz'"),
        ({"indep_test": "fisherz", "width": 2}, "no option 'width'"),
        ({"indep_test": "chisq"}, "'rain' is continuous"),
        ({"literal": True, "noise_votes": True}, "no noise votes"),
    ],
)
def test_unsuitable_options_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ck.kcl(sprinkler(), **options)


@pytest.mark.parametrize("options", [{}, {"shielded_votes": True}, {"literal": True, "estimator": "residual"}])
@pytest.mark.parametrize("seed", range(3))
def test_no_arrow_has_lost_its_own_vote(options, seed):
    data, _ = ck.simulate("likert", nodes=9, edges=18, rows=600, hidden=2, rng=seed)
    arrows = ck.kcl(data, **options).edges.query("kind == '-->'")
    assert (arrows.votes_at_target >= arrows.votes_at_source).all()
