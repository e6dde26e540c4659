import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import causallearn_kernels as ck
from causallearn_kernels.api.edge_sets import marks_over
from causallearn_kernels.data.table import as_table
from causallearn_kernels.search import strengths

ROWS = 3000
A, B, C, NOISE = np.random.default_rng(0).normal(size=(4, ROWS))


def edges(data, pairs, **options):
    table = as_table(data)
    return ck.Discovery("Test", table, marks_over(pairs, table.labels), **options).edges.set_index(["source", "target"])


def edge(x, y):
    return edges({"x": x, "y": y}, [("x", "y")]).iloc[0]


def partial_correlation(y, x, *given):
    fit = sm.OLS(y, sm.add_constant(np.column_stack([x, *given])), missing="drop").fit()
    return abs(fit.tvalues[1]) / np.hypot(fit.tvalues[1], fit.df_resid**0.5)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_strength_is_the_partial_correlation_and_the_sign_is_not_the_marginal_one(gaps):
    data = pd.DataFrame({"z": A, "x": A + B, "y": 3 * A - 0.5 * (A + B) + NOISE})
    data = data.mask(np.random.default_rng(1).random(data.shape) < gaps)
    found = edges(data, [("z", "x"), ("z", "y"), ("x", "y")]).loc["x", "y"]
    assert data.x.corr(data.y) > 0.3
    assert (found["sign"], found["rows"]) == ("-", len(data.dropna()))
    assert found["strength"] == pytest.approx(partial_correlation(*data[["y", "x", "z"]].to_numpy().T), abs=0.01)


@pytest.mark.parametrize(
    ("effect", "sign"),
    [
        (A, "+"),
        (-np.exp(A), "-"),
        (3 * np.tanh(3 * A), "+"),
        (9.0 * (A > 0.3), "+"),
        (A**3, "+"),
        (A**2, "~"),
        (A**2 + A, "~"),
        (np.sin(2.5 * A), "~"),
        (np.sign(A) * B, "~"),
    ],
)
def test_the_sign_follows_the_shape(effect, sign):
    assert edge(A, effect + 0.5 * NOISE)["sign"] == sign


@pytest.mark.parametrize("rows", [40, 200, 1000])
def test_noise_seldom_bends_a_line(rows):
    draws = np.random.default_rng(2).normal(size=(100, 2, rows))
    assert sum(edge(x, (25 / rows) ** 0.5 * x + noise)["sign"] == "+" for x, noise in draws) >= 95


def test_strength_is_comparable_across_types():
    def forms(values):
        levels = np.digitize(values, np.quantile(values, np.arange(1, 7) / 7))
        return [values, np.exp(3 * values), levels, np.array(list("dbgacfe"))[levels]]

    found = [edge(x, y) for x in forms(A) for y in forms(0.6 * A + 0.8 * NOISE)]
    assert [one["strength"] for one in found] == pytest.approx([0.58] * 16, abs=0.04)
    assert "".join(one["sign"] for one in found) == "+++~" * 3 + "~~~~"


def test_many_levels_lend_no_strength():
    assert edge([f"k{k % 80}" for k in range(ROWS)], NOISE)["strength"] < 0.1


@pytest.mark.parametrize("order", ["xyzc", "czyx"])
def test_an_open_edge_is_read_alike_from_both_ends_and_not_given_a_child(order):
    data = pd.DataFrame({"x": A, "y": A**2 + NOISE, "z": A + B, "c": 3 * A + 3 * (A + B) + C})[list(order)]
    found = edges(data, [("x", "y"), ("y", "x"), ("x", "z"), ("z", "x"), ("x", "c"), ("z", "c")])
    found.index = ["".join(sorted(pair)) for pair in found.index]
    assert found.loc[["xy", "xz"], "sign"].tolist() == ["~", "+"]
    assert found.loc[["xy", "xz"], "strength"].min() > 0.65


def test_a_firm_arrow_is_read_given_the_open_parents_of_the_best_dag():
    table = as_table({"z": A, "x": A + B, "y": 3 * A - 0.5 * (A + B) + NOISE})
    marks = marks_over([("z", "x"), ("z", "y"), ("y", "z"), ("x", "y")], table.labels)
    found = ck.ScoreDiscovery("Test", table, marks, dag=~np.tri(3, dtype=bool), bic=0, search="greedy")
    assert found.edges.set_index(["source", "target"]).loc[("x", "y"), "sign"] == "-"


def test_parents_that_are_never_seen_together():
    form = np.arange(ROWS) < 1000
    data = {"a": np.where(form, A, np.nan), "b": np.where(form, np.nan, B), "y": A - B + NOISE}
    found = edges(data, [("a", "y"), ("b", "y"), ("a", "b")])
    assert found[["sign", "rows"]].to_numpy().tolist() == [["~", 0], ["+", 1000], ["-", 2000]]
    assert np.isnan(found.loc[("a", "b"), "strength"])


def test_a_long_table_is_sampled_and_a_searchs_own_rows_win(monkeypatch):
    whole = edge(A, A + NOISE)
    monkeypatch.setattr(strengths, "SAMPLE_ROWS", 1000)
    order = np.argsort(A)
    sampled = edge(A[order], (A + NOISE)[order])
    assert (sampled["rows"], sampled["strength"]) == (ROWS, pytest.approx(whole["strength"], abs=0.04))
    assert edges({"x": A, "y": B}, [("x", "y")], evidence={"rows": np.full((2, 2), 7)})["rows"].item() == 7


@pytest.mark.parametrize(
    "search", [ck.pc, ck.fci, ck.kcl, ck.ocd, ck.discover, lambda data: ck.stability(ck.pc, data, resamples=3)]
)
def test_every_search_gives_signs_and_keeps_no_data(search):
    stored = pickle.dumps(search({"a": A, "b": B, "c": A - 2 * B + NOISE}))
    found = pickle.loads(stored).edges
    assert len(stored) < 4000
    assert found[["source", "sign", "rows"]].to_numpy().tolist() == [["a", "+", ROWS], ["b", "-", ROWS]]
    assert found["strength"].tolist() == pytest.approx([0.707, 0.894], abs=0.02)
