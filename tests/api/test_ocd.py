import os
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.score.LocalScoreFunction import local_score_BDeu, local_score_BIC, local_score_BIC_from_cov

import causallearn_kernels as ck
from causallearn_kernels.search.score import order_search

DATA, TRUTH = ck.simulate("ordinal", graph=["ab", "bc", "dc", "ce"], rows=1500, effect=1.5)
OWN_SEARCHES = ["order", "greedy", "exhaustive"]
needs_data = pytest.mark.skipif("CK_DATA" not in os.environ, reason="needs the public data sets")


@pytest.fixture(autouse=True)
def never_exact_by_default(request, monkeypatch):
    """On tables this small, "order" would otherwise be "exhaustive" again."""
    if "search" in request.fixturenames:
        monkeypatch.setattr(order_search, "EXACT_NODES", 0)


def total_bic(data, dag, **options):
    score = ck.OCDScore(data, **options)
    return sum(score.bic(node, list(dag.predecessors(node))) for node in dag)


def kinds(found):
    return {"".join(sorted(e.source + e.target)) if e.kind == "---" else f"{e.source}>{e.target}" for e in rows(found)}


def rows(found):
    return list(found.edges.itertuples())


@pytest.mark.parametrize("search", [*OWN_SEARCHES, "ges"])
def test_each_search_finds_the_dag_and_reports_its_bic(search):
    found = pickle.loads(pickle.dumps(ck.ocd(DATA, search=search, link="logit")))
    assert set(found.dag.edges) == set(TRUTH.edges)
    assert found.bic == pytest.approx(total_bic(DATA, found.dag, link="logit"))
    assert (found.search, found.exact) == (search, search == "exhaustive")


def test_the_default_is_exact_on_a_small_table():
    assert ck.ocd(DATA).exact


def test_edges_give_the_cost_of_removing_and_reversing():
    found = ck.ocd(DATA)
    assert {e.source + e.target: e.decided_by for e in rows(found)} == {
        "ab": "fit",
        "bc": "collider",
        "dc": "collider",
        "ce": "collider",
    }
    for edge in rows(found):
        changed = found.dag.copy()
        changed.remove_edge(edge.source, edge.target)
        assert edge.removal_cost == pytest.approx(total_bic(DATA, changed) - found.bic)
        changed.add_edge(edge.target, edge.source)
        assert edge.reversal_cost == pytest.approx(total_bic(DATA, changed) - found.bic)


@pytest.mark.parametrize(("graph", "expected"), [(["ab", "bc"], {"ab", "bc"}), (["ab", "cb"], {"a>b", "c>b"})])
def test_binary_variables_are_directed_only_by_colliders(graph, expected):
    assert kinds(ck.ocd(ck.simulate("noisy-or", graph=graph, rows=600)[0])) == expected


def test_a_monotone_effect_on_a_yes_no_item_is_undirected_though_the_dag_reverses_it():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=1000)
    found = ck.ocd({"x": x, "y": 0.6 * x + rng.normal(size=1000) > 1.2})
    assert (kinds(found), list(found.dag.edges), found.edges.in_dag[0]) == ({"xy"}, [("y", "x")], "<--")


@pytest.mark.parametrize("search", OWN_SEARCHES)
def test_knowledge_cap_and_candidates_are_obeyed(search):
    known = ck.knowledge(required=[("e", "a")], forbidden=[("d", "c")])
    found = ck.ocd(DATA, search=search, background_knowledge=known)
    assert found.edges.set_index(["source", "target"]).decided_by["e", "a"] == "knowledge"
    assert not found.dag.has_edge("d", "c")
    assert max(degree for _, degree in ck.ocd(DATA, search=search, max_parents=1).dag.in_degree) == 1
    assert ck.ocd(DATA, search=search, max_parents=0).edges.empty
    assert set(ck.ocd(DATA, search=search, within=[("b", "a"), ("a", "d")]).dag.edges) == {("a", "b")}


def test_within_takes_every_form_of_graph():
    part = ck.ocd(DATA, background_knowledge=ck.knowledge(forbidden=[("c", "e"), ("e", "c")], tiers=["e"]))
    matrix = nx.to_pandas_adjacency(part.dag)
    forms = [part, part.G, part.cg, part.marks, part.edges, part.dag.to_undirected(), matrix, matrix.to_numpy() > 0]
    for form in forms:
        assert set(ck.ocd(DATA, within=form).dag.edges) == set(part.dag.edges) != set(TRUTH.edges)


def test_a_start_graph_and_restarts_lead_greedy_out_of_its_local_optimum():
    data, _ = ck.simulate("likert", nodes=8, edges=13, rows=600, rng=3)
    best, plain = ck.ocd(data), ck.ocd(data, search="greedy")
    assert plain.bic > best.bic + 1
    assert ck.ocd(data, search="greedy", start=best).bic == pytest.approx(best.bic)
    assert ck.ocd(data, search="greedy", restarts=20).bic < plain.bic - 1


@pytest.mark.parametrize("search", [*OWN_SEARCHES, "ges"])
@pytest.mark.parametrize("kind", ["noisy-or", "likert"])
def test_column_order_changes_nothing_even_among_ties(search, kind):
    data, _ = ck.simulate(kind, nodes=7, edges=7, rows=400)
    first, second = (ck.ocd(table, search=search) for table in (data, data.iloc[:, [3, 6, 0, 2, 5, 1, 4]]))
    assert (set(first.dag.edges), first.bic, kinds(first)) == (set(second.dag.edges), second.bic, kinds(second))


@pytest.mark.parametrize("search", [*OWN_SEARCHES, "ges"])
def test_a_constant_column_is_isolated(search):
    with pytest.warns(UserWarning, match="'k'"):
        found = ck.ocd(DATA.assign(k=1), search=search)
    assert (set(found.dag.edges), found.bic) == (set(TRUTH.edges), pytest.approx(total_bic(DATA, TRUTH)))


def test_continuous_columns_are_cut_and_the_cuts_reported():
    data, _ = ck.simulate("nonlinear", nodes=4, rows=300)
    found = ck.ocd(data, bins=4)
    assert found.cuts["X1"] == pytest.approx(data.X1.quantile([0.25, 0.5, 0.75]).to_numpy())
    assert found.bic == pytest.approx(ck.ocd(data.apply(pd.qcut, q=4)).bic)


@pytest.mark.parametrize("search", OWN_SEARCHES)
@pytest.mark.parametrize(
    ("score_func", "kind"),
    [(local_score_BDeu, "noisy-or"), (local_score_BIC, "linear"), (local_score_BIC_from_cov, "linear")],
)
def test_the_hosts_scores_drive_the_searches(search, score_func, kind):
    data, _ = ck.simulate(kind, graph=["ab", "bc"], rows=1000)
    found = ck.ocd(data, search=search, score_func=score_func)
    direct = local_score_BDeu if kind == "noisy-or" else local_score_BIC
    parents = nx.to_numpy_array(found.dag).T
    expected = sum(direct(data.to_numpy(float), k, np.flatnonzero(row).tolist()) for k, row in enumerate(parents))
    assert kinds(found) == {"ab", "bc"}
    assert found.bic == pytest.approx(-2 * expected, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "tabu"}, "'order', 'greedy'"),
        ({"search": "ges", "max_parents": 2}, "cannot honour max_parents"),
        ({"search": "ges", "within": []}, "cannot honour within"),
        ({"search": "ges", "background_knowledge": ck.knowledge()}, "cannot honour background_knowledge"),
        ({"search": "exhaustive", "restarts": 2}, "cannot honour restarts"),
        ({"score_func": local_score_BDeu, "link": "logit"}, "cannot honour link"),
        ({"score_func": "bdeu"}, "must be a function"),
        ({"score_func": lambda *_: np.nan}, "must be finite"),
        ({"max_parents": 1, "background_knowledge": ck.knowledge(required=[(["a", "b"], "c")])}, "2 parents of 'c'"),
        ({"within": [("a", "z")]}, "within=.*'z'"),
        ({"within": np.ones((2, 2))}, r"shape \(5, 5\)"),
        ({"start": [("a", "b"), ("b", "a")]}, "must be a DAG"),
        ({"start": [("a", "b")], "within": []}, "'a' --> 'b'"),
        ({"start": TRUTH, "max_parents": 1}, "'c' more than"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ck.ocd(DATA, **options)


@pytest.mark.parametrize(("nodes", "cap", "message"), [(26, 1, "25 variables"), (20, None, "600,000 parent sets")])
def test_too_large_an_exhaustive_search_is_refused(nodes, cap, message):
    with pytest.raises(ValueError, match=f'{message}.*search="order"'):
        ck.ocd(ck.simulate("ordinal", nodes=nodes, rows=200)[0], search="exhaustive", max_parents=cap)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [(1001, {}, "1,000 columns"), (101, {"search": "ges"}, "100 columns"), (121, {"bins": 100}, "12,000 levels")],
)
def test_too_wide_a_table_is_refused(columns, options, message):
    with pytest.raises(ValueError, match=message):
        ck.ocd(np.random.default_rng(0).normal(size=(200, columns)), **options)


def test_far_more_columns_than_rows_are_refused_at_once():
    with pytest.raises(ValueError, match=r"400 columns and 50 rows.*ck\.discover"):
        ck.ocd(np.random.default_rng(0).integers(5, size=(50, 400)))


def test_tiers_split_a_wide_exhaustive_search():
    data, _ = ck.simulate("ordinal", nodes=28, rows=200)
    known = ck.knowledge(tiers=[data.columns[:14], data.columns[14:]])
    found = {s: ck.ocd(data, search=s, max_parents=1, background_knowledge=known) for s in ("exhaustive", "greedy")}
    assert found["exhaustive"].bic <= found["greedy"].bic + 1e-6


@needs_data
def test_greedy_on_sachs_is_ordcd():
    data = pd.read_csv(Path(os.environ["CK_DATA"]) / "sachs" / "data.csv")
    found = ck.ocd(data, bins=3, search="greedy")
    edges = "raf mek, pip2 plc, pip3 pip2, pka erk, erk akt, pka akt, jnk pkc, pkc p38"
    assert found.bic == pytest.approx(18999.56, abs=0.01)
    assert set(found.dag.edges) == {tuple(edge.split()) for edge in edges.split(",")}
