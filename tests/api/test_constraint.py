from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.PC import pc as host_pc
from causallearn.utils.cit import CIT, CIT_Base
from joblib import parallel_config

import causallearn_kernels as ck
from causallearn_kernels.api import constraint_problem
from causallearn_kernels.independence import tester
from causallearn_kernels.search import progress
from causallearn_kernels.search.constraint import workers

both = pytest.mark.parametrize("search", [ck.pc, ck.fci])


@pytest.fixture(scope="module")
def linear():
    return ck.simulate("linear", nodes=8, edges=12, rows=300, rng=1)[0]


def written(found):
    return {f"{e.source} {e.kind} {e.target}" for e in found.edges.itertuples()}


def oracle(arcs, width):
    return {
        "data": np.random.default_rng(0).random((30, width)),
        "indep_test": "d_separation",
        "true_dag": nx.DiGraph(arcs),
    }


def test_an_oracle_gives_the_textbook_graphs():
    y_structure = oracle([(0, 2), (1, 2), (2, 3)], 4)
    assert written(ck.pc(**y_structure)) == {"X1 --> X3", "X2 --> X3", "X3 --> X4"}
    assert written(ck.fci(**y_structure)) == {"X1 o-> X3", "X2 o-> X3", "X3 --> X4"}
    assert ck.pc(**y_structure).separating_set("X4", "X1") == ("X3",)


def test_the_skeleton_is_that_of_the_hosts_pc_with_the_kernel_test():
    data, _ = ck.simulate("nonlinear", nodes=6, edges=7, rows=300, rng=2)
    expected = host_pc(data.to_numpy(), 0.05, "hscic", show_progress=False).G.graph
    assert ((ck.pc(data).marks != 0) == (expected != 0)).all()


@both
def test_the_evidence_matches_the_test(search, linear):
    found, test = search(linear, indep_test="fisherz"), CIT(linear.to_numpy(), "fisherz")
    assert found.edges["pvalue"].between(0, 0.05).all()
    for x, y in permutations(range(8), 2):
        given = found.separating_set(x, y)
        assert (given is None) == (found.marks[x, y] != 0)
        assert given is None or test(x, y, [found.names.index(name) for name in given]) > 0.05


@both
@pytest.mark.parametrize("seed", range(4))
def test_column_order_does_not_matter_even_when_tests_err(search, seed):
    data = ck.simulate("linear", nodes=10, edges=18, rows=150, rng=seed)[0].to_numpy()
    order = np.random.default_rng(seed).permutation(10)
    expected = search(data, indep_test="fisherz").marks[order][:, order]
    assert (search(data[:, order], indep_test="fisherz").marks == expected).all()


@both
def test_nothing_is_printed_unasked(search, linear, capsys):
    first, second = linear.columns[:2]
    search(
        linear, np.float64(0.05), indep_test="fisherz", background_knowledge=ck.knowledge(required=[(first, second)])
    )
    assert capsys.readouterr() == ("", "")
    search(linear[[first, second]], indep_test="fisherz", verbose=True)
    assert {first, second} < set(capsys.readouterr().out.split())


@both
def test_a_long_run_shows_one_bar(search, linear, capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    search(linear, indep_test="fisherz")
    shown = capsys.readouterr().err
    assert "tests" in shown
    assert "\n" not in shown
    search(linear, indep_test="fisherz", show_progress=False)
    assert capsys.readouterr().err == ""


@both
def test_workers_change_neither_the_result_nor_the_warnings(search, monkeypatch):
    monkeypatch.setattr(workers, "MIN_TESTS", 1)
    data = ck.simulate("nonlinear", nodes=7, edges=11, rows=200, missing=0.02, rng=0)[0]
    data["total"] = data.iloc[:, 0] + data.iloc[:, 1]
    results, in_this_process, original = [], [], tester.Tester.test
    monkeypatch.setattr(
        tester.Tester, "test", lambda *question: in_this_process.append(len(results)) or original(*question)
    )
    for n_jobs in (1, 2):
        with pytest.warns(UserWarning, match="determined") as caught:
            found = search(data, n_jobs=n_jobs)
        sets = [found.separating_set(*pair) for pair in permutations(range(8), 2)]
        results.append((found.edges.values.tolist(), sets, [str(warning.message) for warning in caught]))
    assert results[0] == results[1]
    assert in_this_process.count(1) < in_this_process.count(0) / 4


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="500 columns"):
        ck.pc(np.random.default_rng(0).random((30, 501)))


@both
def test_ctrl_c_passes_through(search, linear):
    class Interrupted(CIT_Base):
        def __call__(self, *_):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(linear, indep_test=Interrupted)


def test_fci_takes_the_hosts_names_for_its_options(linear):
    capped = ck.fci(linear, indep_test="fisherz", max_k=0)
    assert written(ck.fci(linear, independence_test_method="fisherz", depth=0)) == written(capped)
    assert written(capped) != written(ck.fci(linear, indep_test="fisherz"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mvpc": True}, "linear test"),
        ({"uc_rule": 3}, "0, 1, 2"),
        ({"uc_rule": 2, "uc_priority": 0}, "2, 3 or 4"),
        ({"depth": 2}, "max_k"),
        ({"max_k": -1}, "max_k"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"indep_test": "hsics"}, "hscic"),
        ({"indep_test": "fisherz", "maxk": 1}, "maxk"),
    ],
)
def test_wrong_options_are_named(linear, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ck.pc(linear, **options)


def test_fci_does_not_depend_on_how_nodes_hash(monkeypatch):
    tables = [ck.simulate("linear", nodes=12, edges=24, hidden=2, rows=300, rng=seed)[0] for seed in range(3)]
    expected = [written(ck.fci(data, indep_test="fisherz")) for data in tables]
    monkeypatch.setattr(GraphNode, "__hash__", lambda node: hash(f"another seed {node.name}"))
    assert [written(ck.fci(data, indep_test="fisherz")) for data in tables] == expected


def test_too_many_cells_are_refused_with_the_rows_that_would_do(linear, monkeypatch):
    monkeypatch.setattr(constraint_problem, "MAX_CELLS", 800)
    with pytest.raises(ValueError, match=r"800 cells.*sample\(100\)"):
        ck.kcl(linear)


def test_workers_run_under_joblibs_multiprocessing_backend(linear, monkeypatch):
    monkeypatch.setattr(workers, "MIN_TESTS", 1)
    with parallel_config(backend="multiprocessing"):
        assert written(ck.pc(linear, n_jobs=2)) == written(ck.pc(linear))
