from itertools import cycle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc

import causallearn_kernels as ck
from causallearn_kernels.data.table import as_table


@pytest.fixture(scope="module")
def data():
    return ck.simulate("linear", graph=[("a", "c"), ("b", "c")], rows=600)[0]


def scripted(*graphs):
    """A search that returns these graphs in turn. A graph is a list of edges such as "a --> b"."""
    turns = cycle(graphs)

    def search(frame):
        table = as_table(frame)
        marks = np.zeros((table.width, table.width), dtype=int)
        for source, kind, target in map(str.split, next(turns)):
            i, j = table.position(source), table.position(target)
            marks[i, j], marks[j, i] = ({"-": -1, "<": 1, ">": 1, "o": 2}[end] for end in kind[::2])
        return ck.Discovery("scripted", table, marks)

    return search


def written(found):
    return [f"{edge.source} {edge.kind} {edge.target}" for edge in found.edges.itertuples()]


def test_shares_are_counted_per_edge_and_direction(data):
    graphs = [["c --> a", "a --> b"]] * 6 + [["a --> c"]] * 2 + [["a <-> c"], []]
    found = ck.stability(scripted(*graphs), data, resamples=10)
    edge = found.edges.set_index(["source", "target"]).loc["c", "a"]
    assert edge.tolist()[:6] == ["-->", 0.9, 0.6, 0.2, 0.1, 0.0]
    assert found.support.loc["a", "c"] == found.support.loc["c", "a"] == 0.9
    assert (found.direction.loc["a", "b"], found.direction.loc["b", "a"]) == (0.6, 0)
    assert written(ck.stability(scripted(*graphs), data, resamples=10, threshold=0.8)) == ["a --- c"]


@pytest.mark.parametrize(
    ("graphs", "threshold", "expected"),
    [
        ([["a --> b"], ["b --> a"]], 0.6, ["a --- b"]),
        ([["a --> b"], ["b --> a"]], 0.3, ["a --- b"]),
        ([["a --> b"], ["a <-> b"]], 0.6, ["a --- b"]),
        ([["a <-> b"]], 1, ["a <-> b"]),
        ([["a --> b"], ["a o-> b"]], 0.6, ["a o-> b"]),
        ([["a o-> b"], ["b o-> a"]], 0.6, ["a o-o b"]),
        ([["a --> b"], []], 0.6, []),
        ([["a --> b"]] * 3 + [["a <-> b"], ["a --- b"], []], 0.6, ["a --- b"]),
        (
            [["a --> b", "b --> c"], ["b --> c", "c --> a"], ["c --> a", "a --> b"]],
            0.6,
            ["a --- c", "a --- b", "c --- b"],
        ),
    ],
)
def test_the_graph_shows_only_what_the_subsamples_agree_on(data, graphs, threshold, expected):
    assert written(ck.stability(scripted(*graphs), data, resamples=6, threshold=threshold)) == expected


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("search", "options"), [(ck.kcl, {}), (ck.pc, {}), (ck.discover, {}), (pc, {"indep_test": "hscic"})]
)
def test_an_untested_edge_earns_no_support(data, search, options):
    forms = data.assign(a=data["a"][:300], b=data["b"][300:])
    stable = ck.stability(search, forms, resamples=3, **options)
    assert (stable.support.loc["a", "b"], stable.support.loc["a", "c"]) == (0, 1)
    with pytest.raises(ValueError, match="could not test"):
        stable.adjustment_sets("a", "c")


def test_an_edge_that_the_search_marks_as_untested_earns_no_support(data):
    def search(sample):
        untested = np.eye(3, k=2, dtype=bool)
        return ck.Discovery("any", as_table(sample), np.eye(3) - 1, untested=untested)

    assert ck.stability(search, data, resamples=2).support.to_numpy().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_subsamples_differ_and_repeat_no_row_and_keep_the_whole_tables_levels():
    frame = pd.DataFrame({"id": np.arange(100.0), "rare": ["yes"] + ["no"] * 99, "few": np.arange(100) ** 2 % 37})
    seen = []
    ck.stability(lambda sample: seen.append(as_table(sample)) or nx.DiGraph(), frame, resamples=20, fraction=0.2)
    assert {len(set(table.values[:, 0])) for table in seen} == {20}
    assert len({table.values.tobytes() for table in seen}) == 20
    assert {(table.levels[1], table.kinds[2], table.whole.rows) for table in seen} == {
        (("no", "yes"), "continuous", 100)
    }


@pytest.mark.parametrize("name", ["kcl", "pc", "fci", "ocd", "discover", "ges"])
def test_each_search_finds_a_collider_stable(name):
    data, _ = ck.simulate("linear", graph=[("a", "c"), ("b", "c")], rows=2000)
    found = ck.stability(getattr(ck, name), data, resamples=6, fraction=0.8)
    assert found.support.loc["c", ["a", "b"]].tolist() == [1, 1]
    assert found.direction.loc[["a", "b"], "c"].min() > 0.6
    assert len(found.edges) == 2


def test_causal_learns_own_search_gets_an_array(data):
    assert written(ck.stability(pc, data, resamples=5, alpha=0.001)) == ["a --> c", "b --> c"]


def test_options_reach_the_search(data):
    found = ck.stability(
        ck.ocd, data, resamples=3, search="greedy", background_knowledge=ck.knowledge(required=[("b", "a")])
    )
    assert found.direction.loc["b", "a"] == 1
    with pytest.raises(TypeError, match="alpah"):
        ck.stability(ck.kcl, data, resamples=3, alpah=0.01)


def test_the_seed_alone_decides_the_result():
    noisy, _ = ck.simulate(nodes=5, rows=120, effect=0.5)
    first, reordered, other = (
        ck.stability(ck.pc, frame, resamples=8, rng=seed).support.loc[noisy.columns, noisy.columns]
        for frame, seed in ((noisy, 1), (noisy.iloc[:, ::-1], 1), (noisy, 2))
    )
    assert first.equals(reordered)
    assert not first.equals(other)


def test_warnings_of_the_subsamples_come_as_one():
    holey, _ = ck.simulate("likert", nodes=3, rows=300, missing=0.1)
    with pytest.warns(UserWarning, match="in 4 of 4 subsamples") as caught:
        ck.stability(ck.ocd, holey, resamples=4)
    assert len(caught) == 1


@pytest.mark.parametrize(
    "options", [{"resamples": 0}, {"fraction": 1}, {"fraction": 0}, {"threshold": 60}, {"n_jobs": 0}, {"n_jobs": "2"}]
)
def test_a_bad_option_is_named(data, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ck.stability(ck.pc, data, **options)


def test_swapped_arguments_are_refused(data):
    with pytest.raises(TypeError, match="must be a function"):
        ck.stability(data, ck.pc)
