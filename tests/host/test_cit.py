import copy
import json
import pickle
import re

import numpy as np
import pytest
from causallearn.search.ConstraintBased.CDNOD import cdnod
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT

import causallearn_kernels as ck
from causallearn_kernels.independence import early_stopping


def collider(rows=500, seed=0):
    """0 --> 2 <-- 1 and 2 --> 3, with no linear correlation across 0 --> 2."""
    a, b, *noise = np.random.default_rng(seed).normal(size=(4, rows))
    c = a**2 + 1.5 * b + noise[0] / 2
    return np.column_stack([a, b, c, np.tanh(c / 2) + noise[1] / 2])


def edges(graph):
    return sorted(str(edge) for edge in graph.get_graph_edges())


DATA = collider()
TRUE = ["X1 --> X3", "X2 --> X3", "X3 --> X4"]


@pytest.mark.parametrize("uc_rule", [0, 1, 2])
@pytest.mark.parametrize("test", ["hscic", "hsic", ck.hscic, ck.hsic])
def test_pc_recovers_the_graph(test, uc_rule):
    assert edges(pc(DATA, 0.05, test, uc_rule=uc_rule, show_progress=False).G) == TRUE


def test_fci_and_cdnod_run_with_it():
    assert edges(fci(DATA, "hscic", show_progress=False)[0]) == ["X1 o-> X3", "X2 o-> X3", "X3 --> X4"]
    domain = np.arange(500)[:, None] // 250
    shifted = DATA + domain * [0, 0, 0, 1]
    assert edges(cdnod(shifted, domain, 0.01, "hscic", show_progress=False).G) == [*TRUE, "X5 --> X4"]


def test_plain_pc_handles_missing_values_and_mvpc_loses_a_nonlinear_edge():
    gappy = np.where(np.random.default_rng(1).random(DATA.shape) < 0.05, np.nan, DATA)
    assert edges(pc(gappy, 0.05, "hscic", show_progress=False).G) == TRUE
    assert not pc(gappy, 0.01, "hscic", mvpc=True, show_progress=False).G.graph[0, 2]


@pytest.mark.parametrize("options", [{}, {"width": 2}, {"estimator": "gram", "permutations": 19, "rng": 3}])
def test_the_class_agrees_with_the_functions(options):
    test = CIT(DATA, "hscic", **options)
    assert test(np.int64(1), 0) == ck.hsic(DATA[:, 0], DATA[:, 1], **options).pvalue
    assert test([0, 1], 3, (2,)) == ck.hscic(DATA[:, :2], DATA[:, 3], DATA[:, 2], **options).pvalue
    assert type(test(0, 3, [2])) is float


def test_masked_rows_give_nearly_the_pvalue_of_dropped_rows():
    differences = []
    for seed in range(100):
        data = collider(seed=seed)
        data[data[:, 1] > 1, 3] = np.nan
        differences.append(CIT(data, "hscic")(0, 3, [2]) - ck.hscic(*data.T[[0, 3, 2]]).pvalue)
    assert abs(np.mean(differences)) < 0.08
    assert np.mean(np.abs(differences)) < 0.22


def test_early_stopping_holds_the_level_on_a_sorted_table():
    found = []
    for seed in range(40):
        x, y = np.random.default_rng(seed).normal(size=(2, 2000))
        found.append(CIT(np.c_[x, y][np.argsort(x + y)], "hscic")(0, 1))
    assert np.mean(np.array(found) < 0.05) < 0.2
    assert CIT(collider(20_000), "hscic")(0, 2, [1]) < 1e-20


def test_it_pickles_and_copies_without_its_caches():
    test = CIT(DATA, "hscic", width=2)
    pvalue = test(0, 3, [2])
    assert len(pickle.dumps(test)) < 3 * DATA.nbytes
    assert pickle.loads(pickle.dumps(test))(0, 3, [2]) == copy.deepcopy(test)(0, 3, [2]) == pvalue


def test_a_small_cache_stays_within_its_bytes_and_changes_nothing(monkeypatch):
    expected = pc(DATA, 0.05, "hscic", show_progress=False).test.pvalue_cache
    monkeypatch.setattr(early_stopping, "CACHE_BYTES", 100_000)
    test = pc(DATA, 0.05, "hscic", show_progress=False).test
    assert dict(test.pvalue_cache) == dict(expected)
    assert 0 < sum(kept.nbytes for kept in test.tester._full.estimator._cache.values()) <= 100_000


def test_misplaced_options_are_refused():
    with pytest.raises(TypeError, match="no option 'depth'"):
        pc(DATA, 0.05, "hscic", depth=2)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (np.ones(500), "constant.*X5"),
        (2 * DATA[:, 0], "'X5' is a copy of 'X1'"),
        (DATA[:, 0] + DATA[:, 2], "determined"),
    ],
)
def test_degenerate_columns_are_named_and_cost_no_edge(extra, message):
    with pytest.warns(UserWarning, match="X") as caught:
        graph = pc(np.c_[DATA, extra], 0.05, "hscic", show_progress=False).G.graph
    assert len([warning for warning in caught if re.search(message, str(warning.message))]) == 1
    assert graph[0, 2]
    assert graph[1, 2]


def test_columns_that_never_meet_keep_their_edge():
    data = DATA.copy()
    data[:250, 0] = data[250:, 1] = np.nan
    with pytest.warns(UserWarning, match="'X1', 'X2' have 0 complete rows"):
        assert CIT(data, "hscic")(0, 1) == 0


def test_the_cache_file_is_reused_but_never_stale(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = CIT(DATA, "hscic", cache_path="pvalues.json")(0, 1)
    assert dict(CIT(DATA, "hscic", cache_path=tmp_path / "pvalues.json").pvalue_cache) == {((0,), (1,), ()): first}
    changed = DATA.copy()
    changed[100:400, 1] = changed[100:400, 0]
    assert CIT(changed, "hscic", cache_path="pvalues.json")(0, 1) < 1e-6 < first
    assert CIT(DATA, "hscic", cache_path="pvalues.json", width=3)(0, 1) == CIT(DATA, "hscic", width=3)(0, 1) != first


def test_a_cache_file_cut_short_loads_and_grows(tmp_path):
    path = tmp_path / "deep" / "pvalues.json"
    test = CIT(DATA, "hscic", cache_path=path)
    test(0, 1), test(0, 3, [2])
    path.write_text(path.read_text()[:-5])
    assert CIT(DATA, "hscic", cache_path=path)(0, 3, [2]) == test(0, 3, [2])
    assert dict(CIT(DATA, "hscic", cache_path=path).pvalue_cache) == dict(test.pvalue_cache)
    assert json.loads(path.read_text().splitlines()[0]) == {"format": "causallearn-kernels p-values", "version": 1}


@pytest.mark.parametrize("content", ["my,data\n1,2\n", '{"format": "causallearn-kernels p-values", "version": 2}'])
def test_another_file_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "precious"
    path.write_text(content)
    with pytest.raises(ValueError, match="precious"):
        CIT(DATA, "hscic", cache_path=path)
    assert path.read_text() == content
