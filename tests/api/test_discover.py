import pickle
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from causallearn.search.ScoreBased.GES import ges as host_ges

import causallearn_kernels as ck
from causallearn_kernels.api import mixed_score
from causallearn_kernels.data.table import as_table
from causallearn_kernels.search.score import order_search


def shown(found):
    return {(edge.source, edge.target) for edge in found.edges.itertuples() if edge.kind == "-->"}


@pytest.mark.parametrize(
    "kind",
    ["nonlinear", "post-nonlinear", "skewed", "interacting", "heteroscedastic", "multiplicative", "counts", "nominal"],
)
def test_the_best_dag_is_right_and_so_are_the_arrows_shown(kind):
    problems = [ck.simulate(kind, nodes=9, edges=14, rng=seed) for seed in range(3)]
    results = [(ck.discover(data), set(truth.edges)) for data, truth in problems]
    assert sum(len(true & set(found.dag.edges)) for found, true in results) >= 36
    assert sum(len(shown(found) - true) for found, true in results) <= 1
    assert sum(len(shown(found)) for found, _ in results) >= 15


@pytest.mark.parametrize("kind", ["mixed", "linear", "likert"])
def test_the_exhaustive_search_is_brute_force_over_the_public_score(kind):
    data, _ = ck.simulate(kind, nodes=4, edges=4, rows=300)
    score = ck.MixedScore(data)
    cost = {
        (child, parents): score.cost(child, list(parents))
        for child in data
        for size in range(4)
        for parents in combinations(data.columns.drop(child), size)
    }
    best = min(
        sum(
            min(c for (own, parents), c in cost.items() if own == child and set(parents) <= set(order[:k]))
            for k, child in enumerate(order)
        )
        for order in permutations(data)
    )
    found = ck.discover(data, search="exhaustive")
    assert (found.exact, found.bic) == (True, pytest.approx(best, abs=0.05))
    assert found.models == {child: score.model(child, list(found.dag.predecessors(child))) for child in data}


@pytest.mark.parametrize("kind", ["mixed", "multiplicative", "linear", "likert"])
def test_order_units_and_origin_of_the_columns_change_nothing(kind):
    data, _ = ck.simulate(kind, nodes=7, edges=9, rows=500, missing=0.03)
    numbers = data.select_dtypes("number")
    moved = data.assign(**(numbers - 100 * numbers.std()) * np.logspace(-6, 6, numbers.shape[1]))
    first, second = ck.discover(data), ck.discover(moved.iloc[:, ::-1])
    assert (set(first.dag.edges), shown(first)) == (set(second.dag.edges), shown(second))


@pytest.mark.parametrize("search", ["order", "greedy", "exhaustive"])
def test_knowledge_cap_and_candidates_are_obeyed(search, monkeypatch):
    monkeypatch.setattr(order_search, "EXACT_NODES", 0)
    data, _ = ck.simulate("nonlinear", graph=["ab", "bc", "dc", "ce"], rows=500)
    known = ck.knowledge(required=[("e", "a")], forbidden=[("d", "c")])
    found = pickle.loads(pickle.dumps(ck.discover(data, search=search, background_knowledge=known)))
    assert found.edges.set_index(["source", "target"]).decided_by["e", "a"] == "knowledge"
    assert not found.dag.has_edge("d", "c")
    assert max(degree for _, degree in ck.discover(data, search=search, max_parents=1).dag.in_degree) == 1
    assert set(ck.discover(data, search=search, within=[("b", "a")]).dag.edges) == {("a", "b")}
    assert ck.discover(data, search=search, penalty=1000).edges.empty


def test_likert_answers_get_the_reading_that_made_them():
    traits, truth = ck.simulate("likert", nodes=7, edges=8, rows=30_000)
    found = ck.discover(traits)
    assert (found.reading, ck.metrics(found, truth)["adjacency_f1"]) == ("traits", 1)
    assert ck.metrics(ck.discover(traits, reading="answers"), truth)["adjacency_precision"] < 1
    assert shown(ck.ocd(traits)) <= set(truth.edges)
    assert ck.discover(ck.simulate("ordinal", nodes=7, edges=8)[0]).reading == "answers"


def test_independent_columns_get_next_to_no_edge():
    assert len(ck.discover(np.random.default_rng(0).gamma(3, size=(500, 100))).edges) <= 1


def test_filled_cells_earn_no_edge():
    rng = np.random.default_rng(0)
    a, b, noise, stranger = rng.normal(size=(4, 3000))
    data = pd.DataFrame({"a": a, "b": a / 2 + b, "c": np.cos(a + 2 * b) + noise / 4, "d": stranger})
    found = ck.discover(data.mask(rng.random(data.shape) < [0, 0.5, 0, 0.85]))
    assert set(map(frozenset, found.dag.edges)) == {frozenset("ab"), frozenset("bc")}


def test_rounding_and_clipping_give_no_direction():
    a, noise = np.random.default_rng(0).normal(size=(2, 3000))
    data = {"a": np.round(9 * a).clip(-18, 18), "b": np.round(4.8 * a + 6.4 * noise).clip(-16)}
    assert ck.discover(data).edges.kind.tolist() == ["---"]


def test_the_search_is_at_least_as_good_as_the_truth_on_dense_linear_graphs():
    for seed in range(6):
        data, truth = ck.simulate("linear", nodes=10, edges=20, rng=seed)
        score = ck.MixedScore(data)
        assert ck.discover(data).bic <= sum(score.cost(node, list(truth.predecessors(node))) for node in truth) + 0.1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("both_forms", [0, 10])
@pytest.mark.parametrize("seed", range(10))
def test_parents_that_are_hardly_observed_together_keep_their_edges(seed, both_forms):
    data, _ = ck.simulate("nonlinear", graph=["ac", "bc"], rows=400, rng=seed)
    forms = data.assign(a=data["a"][: 200 + both_forms], b=data["b"][200:])
    assert {"a", "b"} <= set(ck.discover(forms).dag.to_undirected()["c"])


def test_columns_never_observed_together_get_an_untested_edge():
    z, a, b = np.random.default_rng(0).normal(size=(3, 1000))
    form = np.arange(1000) % 2
    with pytest.warns(UserWarning, match="1 pair.*'a' and 'b'"):
        found = ck.discover({"z": z, "a": np.where(form, z + a, np.nan), "b": np.where(form, np.nan, z + b)})
    edge = found.edges.set_index(["source", "target"]).loc["a", "b"]
    assert (edge.kind, edge.untested, found.dag.number_of_edges()) == ("---", True, 2)
    assert not shown(found)


def test_a_wild_value_in_a_common_cause_adds_no_edge():
    data, truth = ck.simulate("nonlinear", graph=["za", "zb"], rows=2000)
    for value in (99, 9999, 1e12):
        data.loc[0, "z"] = value
        assert ck.metrics(ck.discover(data), truth)["adjacency_f1"] == 1


def test_a_sample_of_a_long_table_keeps_its_rare_events():
    rng = np.random.default_rng(0)
    rare = rng.random(200_000) < 0.001
    table = as_table({"rare": rare, "y": 0.9 * rare + rng.normal(size=len(rare))})
    assert mixed_score.mixed_score(table, rows=5000).rows > 150_000
    assert mixed_score.mixed_score(table.select([1]), rows=5000).rows == 5000


def test_the_score_runs_in_ges_and_in_the_hosts_own(monkeypatch):
    data, truth = ck.simulate("nonlinear", graph=["ab", "bc", "dc"], rows=600)
    assert ck.local_score_mixed(data.to_numpy(), 2, [3, 1]) == pytest.approx(
        -ck.MixedScore(data).cost("c", ["b", "d"]) / 2
    )
    assert ck.metrics(ck.ges(data, ck.local_score_mixed)["DAG"], truth)["shd"] == 0
    monkeypatch.setattr(host_ges, "__code__", host_ges.__code__)
    monkeypatch.setattr(host_ges, "__dict__", dict(vars(host_ges)))
    ck.register_ges_score()
    record = host_ges(data.to_numpy(), score_func="local_score_mixed", node_names=list(data))
    assert ck.metrics(record["DAG"], truth)["shd"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "ges"}, "'order', 'greedy'"),
        ({"reading": "trait"}, "'answers', 'traits'"),
        ({"reading": "traits"}, "'group' has no order"),
        ({"penalty": 0}, "above 0"),
        ({"bins": 5}, "no option 'bins'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ck.discover({"x": np.sqrt(range(30)), "group": list("abc") * 10}, **options)


def test_ocd_sends_a_nominal_column_here():
    with pytest.raises(ValueError, match=r"ck\.discover"):
        ck.ocd({"x": range(30), "group": list("abc") * 10})
