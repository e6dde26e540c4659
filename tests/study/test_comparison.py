from functools import partial

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.PermutationBased.BOSS import boss
from causallearn.search.ScoreBased.GES import ges

import causallearn_kernels as ck


@pytest.fixture
def problem():
    """Uniform noise, so that LiNGAM applies too, and columns in another order than the graph's nodes."""
    a, b, noise, more = np.random.default_rng(0).uniform(-1, 1, (4, 1000))
    data = pd.DataFrame({"d": a + b + noise + more, "b": b, "c": a + b + noise, "a": a})
    return data, nx.DiGraph([("a", "c"), ("b", "c"), ("c", "d")])


def test_every_kind_of_result_is_read(problem, monkeypatch):
    monkeypatch.setattr("random.shuffle", lambda order: None)  # BOSS draws on the global random state.
    methods = {
        "PC": pc,
        "PC with options": partial(pc, alpha=0.01),
        "GES": ges,
        "BOSS": partial(boss, verbose=False),
        "LiNGAM": lambda data: DirectLiNGAM().fit(data),
        "by name": lambda data: problem[1],
        "by position": lambda data: nx.DiGraph([(3, 2), (1, 2), (2, 0)]),
        "FCI": fci,
    }
    results = ck.compare(methods, {"one": problem}).set_index("method")
    assert results.error.dropna().tolist() == []
    assert results.shd.to_dict() == dict.fromkeys(methods, 0) | {"FCI": 2}  # FCI has circles at a and b.
    assert (results.arrowhead_f1 == 1).all()
    assert (results.seconds > 0).all()


def test_an_array_goes_with_a_graph_on_positions(problem):
    truth = nx.DiGraph([(3, 2), (1, 2), (2, 0)])
    assert ck.compare({"PC": pc}, {"array": (problem[0].to_numpy(), truth)}).shd.tolist() == [0]


def test_a_failing_method_harms_no_other(problem):
    def vandal(data):
        data.iloc[:] = 0
        raise RuntimeError("out of luck")

    results = ck.compare({"bad": vandal, "odd": len, "PC": pc}, {"one": problem, ("two", 2): problem})
    assert results.problem.tolist() == ["one"] * 3 + [("two", 2)] * 3
    assert results.error[0] == "RuntimeError: out of luck"
    assert "not a graph" in results.error[1]
    np.testing.assert_equal(results.shd.to_numpy(), [np.nan, np.nan, 0] * 2)
    assert ck.summarise(results).errors.to_dict() == {"bad": 2, "odd": 2, "PC": 0}


def test_a_problem_without_a_truth_is_timed(problem):
    (row,) = ck.compare({"PC": pc}, {"real": (problem[0], None)}).itertuples()
    assert row.seconds > 0
    assert np.isnan(row.shd)


def test_faulty_input_is_refused_at_once(problem):
    with pytest.raises(ValueError, match="In problem 'short'"):
        ck.compare({"PC": pc}, {"short": (problem[0].drop(columns="a"), problem[1])})
    with pytest.raises(TypeError, match="pair"):
        ck.compare({"PC": pc}, {"bare": problem[0]})
    with pytest.raises(TypeError, match="dict"):
        ck.compare([pc], {"one": problem})
    with pytest.raises(TypeError, match="function"):
        ck.compare({"PC": "pc"}, {"one": problem})


def test_summary_and_plot_show_means_and_standard_errors(tmp_path):
    results = pd.DataFrame(
        {"method": ["$a_$"] * 3 + ["b"] * 2, "shd": [1, 2, 6, 4, np.nan], "error": [None] * 4 + ["x"]}
    )
    summary = ck.summarise(results, "shd")
    assert summary.loc["$a_$"].tolist() == pytest.approx([3, 0, 3, np.sqrt(7 / 3)])
    figure = ck.plot_comparison(results, "shd")
    figure.savefig(tmp_path / "plot.png")
    assert figure.axes[0].lines[0].get_xdata().tolist() == [3, 4]
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["$a_$", "b (1 failed)"]
    plt.close(figure)
    with pytest.raises(ValueError, match="Choose from 'shd'"):
        ck.summarise(results, "SHD")


def test_tiers_as_the_truth():
    tiers = ck.knowledge(tiers=[["a", "b"], ["c", "d"], ["e", "alone"]])
    found = nx.DiGraph([("a", "b"), ("a", "c"), ("b", "e"), ("e", "d"), ("b", "d"), ("d", "b"), ("free", "a")])
    counts = {"arrows_with_order": 2, "arrows_against_order": 1, "open_between_tiers": 1}
    assert ck.metrics(found, tiers) == counts
    data = {name: [1, 2] for name in [*found, "alone"]}
    results = ck.compare({"given": lambda _: found}, {"real": (data, tiers)})
    assert list(results) == ["method", "problem", *counts, "seconds", "error"]
    assert ck.summarise(results).loc["given", list(counts)].to_dict() == counts
    assert len(ck.plot_comparison(results).axes) == 4
    both = ck.compare({"given": lambda _: found}, {"real": (data, tiers), "known": (data, list(found.edges))})
    assert both[["shd", "arrows_with_order"]].fillna(-1).to_numpy().tolist() == [[-1, 2], [0, -1]]
    with pytest.raises(ValueError, match="'alone'"):
        ck.compare({"PC": ck.pc}, {"real": ({"a": [1, 2]}, ck.knowledge(tiers=["a", "alone"]))})
