"""One rule names a column, and one reader takes every form of graph."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.ScoreBased.GES import ges
from causallearn.utils.cit import CIT_Base, register_ci_test

import causallearn_kernels as ck
from causallearn_kernels.api.edge_sets import read_arcs
from causallearn_kernels.data.table import as_table

A, B, C = np.random.default_rng(0).normal(size=(3, 500))
COLLIDER = pd.DataFrame({"a": A, "b": B, "c": A + B + C, "alone": C[::-1]})
PAIRS = [("a", "c"), ("b", "c")]
MATRIX = np.array([[0, 0, 1, 0], [0, 0, 1, 0], [0] * 4, [0] * 4])
FORMS = [
    PAIRS,
    np.array(PAIRS),
    MATRIX,
    MATRIX > 0,
    MATRIX.tolist(),
    MATRIX.T - MATRIX,
    pd.DataFrame(MATRIX, COLLIDER.columns, COLLIDER.columns).iloc[::-1],
    pd.DataFrame(PAIRS, columns=["source", "target"]),
]


@pytest.mark.parametrize("labels", [[1, 2, 3], [2, 0, 1], [("x", 1), ("x", 2), ("y", 1)]], ids=str)
def test_a_label_wins_over_a_position(labels):
    first, second, third = labels
    data = pd.DataFrame({first: A, second: A + B, third: C})
    found = ck.ocd(data, within=[(first, second)], types={third: "continuous"})
    assert list(found.dag) == list(found.to_networkx()) == labels
    assert [set(edge) for edge in found.dag.edges] == [{first, second}]
    assert ck.OCDScore(data).fit(second, [first]).bic == ck.OCDScore(data.to_numpy()).fit(1, [0]).bic
    assert ck.metrics(found, [(first, second)])["adjacency_f1"] == 1
    assert ck.pc(data).separating_set(first, third) == ()


@pytest.mark.parametrize("form", FORMS, ids=lambda form: type(form).__name__)
def test_every_form_of_graph_is_read_everywhere(form):
    found = ck.pc(COLLIDER)
    assert (read_arcs("start", form, as_table(COLLIDER)) == MATRIX).all()
    assert ck.metrics(found, form)["shd"] == ck.metrics(form, found)["shd"] == ck.metrics(form, form)["shd"] == 0
    assert ck.metrics(form, [("c", "a"), ("b", "c")], node_names=COLLIDER.columns)["shd"] == 1
    assert ck.compare({"PC": pc, "given": lambda _: form}, {"one": (COLLIDER, form)})["shd"].tolist() == [0, 0]


def test_a_table_of_edges_keeps_their_kinds():
    found = ck.fci(COLLIDER)
    assert ck.metrics(found.edges, found)["shd"] == 0


def test_a_matrix_needs_names_beside_a_list_of_pairs():
    with pytest.raises(ValueError, match="node_names"):
        ck.metrics(MATRIX, PAIRS)


def test_knowledge_reaches_causal_learns_search():
    pair, known = COLLIDER[["a", "c"]], ck.knowledge(tiers=[["c"], ["a"]])
    assert ck.stability(pc, pair, resamples=2, background_knowledge=known).direction.loc["c", "a"] == 1
    assert ck.compare({"PC": partial(pc, background_knowledge=known)}, {1: (pair, [("c", "a")])})["shd"][0] == 0


def test_a_users_function_gets_a_frame_with_its_dtypes():
    answers = pd.Categorical.from_codes(np.digitize(A + B, [-1, 1]), ["low", "mid", "high"], ordered=True)
    data = pd.DataFrame({"a": np.where(C > 1, np.nan, A), "said": answers, "yes": B > 0, "n": np.digitize(C, [0, 1])})
    seen = []
    found = ck.stability(lambda sample: seen.append(sample) or ck.pc(sample.dropna()), data, resamples=2)
    assert found.support.loc["a", "said"] == 1
    pd.testing.assert_frame_equal(seen[0], data.loc[seen[0].index], check_names=False)
    assert as_table(seen[0].dropna()[["n", "a"]]).whole.rows == 500
    changed = as_table(seen[0].assign(a=np.exp(seen[0]["a"])))
    assert changed.whole is None
    assert np.nanmin(changed.values[:, 0]) > 0


def test_workers_know_what_the_caller_registered():
    class NeverIndependent(CIT_Base):
        method = "never_independent"

        def __call__(self, X, Y, condition_set=None):
            return 0.0

    register_ci_test("never_independent", NeverIndependent)
    ck.register_ges_score()
    methods = {"test": partial(pc, indep_test="never_independent"), "score": partial(ges, score_func="local_score_OCD")}
    results = ck.compare(methods, {"one": (COLLIDER, nx.complete_graph(COLLIDER.columns))}, n_jobs=2)
    assert results["error"].isna().all()
    assert results["shd"][0] == 0
