from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import causallearn_kernels as ck
from causallearn_kernels.data.table import as_table
from causallearn_kernels.study.mechanisms import MECHANISMS


def independence_pvalue(x, y):
    cells = [pd.qcut(v, 5, duplicates="drop") if v.nunique() > 20 else v for v in (x.astype(object).infer_objects(), y)]
    return stats.chi2_contingency(pd.crosstab(*cells)).pvalue


@pytest.mark.parametrize("kind", MECHANISMS)
@pytest.mark.parametrize("seed", range(3))
def test_causes_matter_and_strangers_do_not(kind, seed):
    data, _ = ck.simulate(kind, graph=[("a", "c"), ("b", "c")], rows=4000, rng=seed)
    assert independence_pvalue(data.a, data.c) < 1e-6
    assert independence_pvalue(data.b, data.c) < 1e-6
    assert independence_pvalue(data.a, data.b) > 1e-4


def test_linear_data_has_the_partial_correlations_of_its_dag():
    data, dag = ck.simulate("linear", nodes=6, edges=7, rows=50_000, rng=1)
    precision = pd.DataFrame(np.linalg.inv(data.corr()), data.columns, data.columns)
    for a, b in combinations(dag, 2):
        partial = precision.loc[a, b] / np.sqrt(precision.loc[a, a] * precision.loc[b, b])
        assert (abs(partial) < 0.015) == nx.is_d_separator(dag, a, b, set(dag) - {a, b})


def test_noisy_or_follows_the_published_table():
    data, _ = ck.simulate("noisy-or", graph=[("a", "c"), ("b", "c")], rows=100_000)
    assert data.c.groupby(data.a + data.b).mean().tolist() == pytest.approx([0.2, 0.84, 0.968], abs=0.01)


def test_ordinal_data_is_a_probit_model_with_balanced_levels():
    data, _ = ck.simulate("ordinal", graph=[("a", "b")], rows=200_000, effect=0.5, categories=4)
    assert data.b.value_counts().tolist() == [50_000] * 4
    probits = stats.norm.ppf(pd.crosstab(data.a, data.b, normalize="index").cumsum(axis=1).iloc[:, :-1])
    assert np.ptp(np.diff(probits, axis=1), axis=0).max() < 0.05  # parallel lines


def test_effect_scales_the_signal():
    def slope(effect):
        data, _ = ck.simulate("linear", graph=[("a", "b")], rows=50_000, effect=effect)
        fit = sm.OLS(data.b, data.a).fit()
        return fit.params.a / fit.resid.std()

    assert slope(2) / slope(1) == pytest.approx(2, abs=0.05)


def test_mixed_tables_hold_every_kind():
    data, _ = ck.simulate("mixed", nodes=30, missing=0.1)
    assert set(as_table(data).kinds) == {"continuous", "ordinal", "nominal"}
    assert data.isna().to_numpy().mean() == pytest.approx(0.1, abs=0.01)


def test_hidden_causes_are_in_the_dag_and_not_in_the_table():
    data, dag = ck.simulate(nodes=6, edges=4, hidden=2)
    assert set(dag) - set(data) == {"H1", "H2"} == set(nx.get_node_attributes(dag, "hidden"))
    assert [dag.out_degree(h) for h in ("H1", "H2")] == [2, 2]
    given_graph = nx.DiGraph([("u", "a"), ("u", "b")])
    data, dag = ck.simulate("linear", graph=given_graph, hidden=["u"])
    assert list(data) == ["a", "b"]
    assert abs(data.a.corr(data.b)) > 0.2
    assert not nx.get_node_attributes(given_graph, "hidden")


def test_column_order_does_not_betray_the_causal_order():
    _, dag = ck.simulate(nodes=60, edges=600, rows=2)
    assert np.mean([int(a[1:]) < int(b[1:]) for a, b in dag.edges]) == pytest.approx(0.5, abs=0.15)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from(list(MECHANISMS)), st.integers(1, 7), st.integers(2, 30), st.integers(0, 99))
def test_a_seed_fixes_a_finite_table(kind, nodes, rows, seed):
    (data, dag), (again, _) = (ck.simulate(kind, nodes=nodes, rows=rows, rng=seed) for _ in range(2))
    assert data.equals(again)
    assert data.shape == (rows, nodes)
    assert data.notna().all(axis=None)
    assert nx.is_directed_acyclic_graph(dag)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "lineer"}, "Choose from 'linear'"),
        ({"nodes": 3, "edges": 4}, "at most 3 edges"),
        ({"graph": [(1, 2), (2, 1)]}, "cycle"),
        ({"graph": [(1, 2)], "nodes": 2}, "either"),
        ({"hidden": ["Q"]}, "'Q'"),
        ({"nodes": 3, "hidden": 1}, "non-adjacent"),
        ({"graph": [(1, 2)], "hidden": [1, 2]}, "nothing to observe"),
        ({"missing": 5}, "share"),
        ({"kind": "noisy-or", "effect": 2}, "fixed"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        ck.simulate(**options)
