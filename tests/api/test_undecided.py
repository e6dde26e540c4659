"""Tests that cannot tell: columns without shared rows, near copies, and conditioning sets that knowledge rules out."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc as host_pc

import causallearn_kernels as ck

every_search = pytest.mark.parametrize("search", [ck.pc, ck.fci, ck.kcl])
a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 1000))
first_form = np.arange(1000) < 500


def only(rows, values):
    return np.where(rows, values, np.nan)


def joined(found):
    return {frozenset(pair) for pair in found.edges[["source", "target"]].values}


def pairs(*written):
    return {frozenset(pair.split()) for pair in written}


@every_search
@pytest.mark.parametrize("test", ["hscic", "mv_fisherz"])
def test_columns_never_observed_together_get_an_untested_edge_and_no_vote(search, test):
    data = {"cause": c, "a": only(first_form, a + c), "b": only(~first_form, b), "d": only(~first_form, e)}
    with pytest.warns(UserWarning, match=r"2 \('a' and 'b', 'a' and 'd'\)") as caught:
        found = search(data, 0.01, indep_test=test, **({"noise_votes": False} if search is ck.kcl else {}))
    assert len(caught) == 1
    assert set(found.edges.kind) == {"o-o" if search is ck.fci else "---"}
    untested = found.edges[found.edges.untested]
    assert joined(found) == pairs("cause a", "a b", "a d")
    assert len(untested) == 2
    assert untested.pvalue.isna().all()
    assert (untested.rows == 0).all()
    assert found.edges[~found.edges.untested].rows.tolist() == [500]
    assert not found.edges.filter(like="votes").to_numpy().any()


@every_search
def test_a_skipped_question_is_untested_and_its_filter_makes_no_collider(search):
    smokes = a > 0
    data = {"smokes": smokes, "packs": only(smokes, b), "cough": np.where(smokes, 2 + b, 0) + c}
    with pytest.warns(UserWarning, match="'smokes' and 'packs'"):
        found = search(data, **({"noise_votes": False} if search is ck.kcl else {}))
    assert joined(found) == pairs("smokes packs", "smokes cough", "packs cough")
    assert (found.marks != 1).all()


def test_the_registered_test_counts_the_pairs_in_one_warning():
    data = np.column_stack([only(first_form, a), only(~first_form, b), only(~first_form, c)])
    with pytest.warns(UserWarning, match=r"2 \('X1' and 'X2', 'X1' and 'X3'\)") as caught:
        host_pc(data, 0.05, "hscic", show_progress=False)
    assert len(caught) == 1


@every_search
@pytest.mark.parametrize("blur", [0.001, 0.01, 0.02])
def test_a_near_copy_does_not_take_the_edge_of_its_original(search, blur):
    with pytest.warns(UserWarning, match="'x2?' is nearly determined by 'x2?'") as caught:
        found = search({"x": a, "x2": a + blur * c, "y": a + b})
    assert len(caught) == 1
    assert pairs("x x2", "x y") <= joined(found)


@pytest.mark.parametrize("seed", range(4))
def test_of_two_close_columns_that_hide_each_other_the_likelier_keeps_its_edge(seed):
    x, blur, noise = np.random.default_rng(seed).normal(size=(3, 1000))
    with warnings.catch_warnings(action="ignore"):
        found = ck.pc({"x": x, "x2": x + 0.06 * blur, "y": x + noise})
    assert pairs("x y", "x2 y") & joined(found)


def test_a_near_copy_keeps_its_edges_in_the_hosts_search():
    with pytest.warns(UserWarning, match="nearly determined"):
        graph = host_pc(np.column_stack([a, a + 0.01 * c, a + b]), 0.05, "hscic", show_progress=False).G.graph
    assert graph[0, 2]


def test_a_column_that_is_nearly_a_function_of_another_keeps_its_own_effect():
    with pytest.warns(UserWarning, match="'square' is nearly determined by 'x'"):
        found = ck.pc({"x": a, "square": a**2 + 0.01 * c, "y": a + a**2 + b})
    assert pairs("x y", "square y") <= joined(found)


@pytest.mark.filterwarnings("error")
def test_low_noise_alone_keeps_no_edge():
    chain = np.cumsum([a, 0.1 * b, 0.1 * c, 0.1 * d], axis=0).T
    assert joined(ck.pc(chain, 0.01)) == pairs("X1 X2", "X2 X3", "X3 X4")


def test_a_rarely_observed_column_removes_no_edge_for_want_of_rows():
    data = {"x": a, "y": 0.2 * a + b, "rare": only(np.arange(1000) < 40, a + b + 0.5 * c)}
    with pytest.warns(UserWarning, match="40 complete rows"):
        assert pairs("x y") <= joined(ck.pc(data))


@pytest.mark.skipif("CK_DATA" not in os.environ, reason="needs the public tables")
def test_the_airfoil_keeps_the_edges_of_its_nearly_determined_columns():
    with pytest.warns(UserWarning, match="determined"):
        found = ck.pc(pd.read_csv(Path(os.environ["CK_DATA"]) / "tiered" / "airfoil.csv"))
    assert pairs("Chord Pressure", "Displacement Pressure") <= joined(found)


@every_search
def test_an_edge_reports_the_rows_of_the_test_with_its_p_value(search):
    # Given z, the dependence of x and y is at its weakest. No test of w needs z.
    data = {"x": a + c, "y": a / 2 + b + c, "z": only(np.arange(1000) < 700, c), "w": d, "v": d + e}
    rows = {frozenset((edge.source, edge.target)): edge.rows for edge in search(data, 0.001).edges.itertuples()}
    assert rows[frozenset("xy")] == 700
    assert rows[frozenset("wv")] == 1000


@every_search
@pytest.mark.parametrize("options", [{}, {"indep_test": "fisherz"}])
def test_no_pair_is_tested_given_a_later_tier(search, options, capsys):
    # Given their common effect, x and y are independent by cancellation.
    data = {"x": a, "y": a + b, "later": 2 * a + b + c, "last": 2 * a + b + c + d}
    known = ck.knowledge(tiers=[["x", "y"], ["later"], ["last"]])
    assert pairs("x y") <= joined(search(data, background_knowledge=known, verbose=True, **options))
    tier = {"x": 0, "y": 0, "later": 1, "last": 2}
    for line in capsys.readouterr().out.splitlines():
        ends, given = line.split(" given ")
        latest = max(tier[name] for name in ends.split(" and "))
        assert all(rank <= latest for name, rank in tier.items() if repr(name) in given)
