import pickle
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from causallearn.graph.ArrowConfusion import ArrowConfusion
from causallearn.graph.GraphClass import CausalGraph
from causallearn.graph.SHD import SHD
from causallearn.utils.GraphUtils import GraphUtils
from matplotlib import pyplot

import causallearn_kernels as ck
from causallearn_kernels.api.discovery import ConstraintDiscovery, ScoreDiscovery
from causallearn_kernels.data.table import as_table
from causallearn_kernels.graph.marks import from_dag
from causallearn_kernels.host.graphs import from_general_graph

ODD_NAMES = ["$5 or $6", 'a "b"', "<b>&amp;", "a:b", "Größe", "c:\\new\\"]
# a --> b --- c <-> d <-o e o-o f
MARKS = np.diag([-1, -1, 1, 1, 2], 1) + np.diag([1, -1, 1, 2, 2], -1)


def discovery(marks=MARKS, names="abcdef", kind=ck.Discovery, **options):
    table = as_table(np.random.default_rng(0).random((5000, len(marks))), node_names=list(names))
    return kind("Test", table, marks, evidence={"weight": np.arange(marks.size).reshape(marks.shape)}, **options)


def test_edges_and_the_hosts_graph_say_the_same():
    found = discovery()
    written = ["a --> b", "b --- c", "c <-> d", "e o-> d", "e o-o f"]
    assert [f"{e.source} {e.kind} {e.target}" for e in found.edges.itertuples()] == written
    assert sorted(map(str, found.G.get_graph_edges())) == written
    assert found.edges["weight"].tolist() == [1, 8, 15, 27, 29]
    marks, names = from_general_graph(found.G)
    assert (marks == MARKS).all()
    assert names == found.names


def test_the_hosts_tools_take_the_graph():
    chain = discovery(from_dag(np.eye(6, k=-1, dtype=bool)))
    assert SHD(chain.G, discovery().G).get_shd() == 5
    assert ArrowConfusion(chain.G, chain.G).get_arrows_tp() == 5
    assert len(GraphUtils.to_pydot(discovery().G).get_edges()) == 5
    nodes = chain.G.get_nodes()
    assert all(chain.G.is_ancestor_of(nodes[i], nodes[j]) == (i >= j) for i in range(6) for j in range(6))


def test_separating_sets():
    found = discovery(kind=ConstraintDiscovery, separating_sets={(2, 0): [1], (0, 5): []})
    assert type(found.cg) is CausalGraph
    assert found.cg.sepset[0, 2] == found.cg.sepset[2, 0] == [(1,)]
    assert [found.separating_set(*pair) for pair in ["ac", (2, 0), "fa", "ab"]] == [("b",), ("b",), (), None]
    with pytest.raises(ValueError, match="'z'"):
        found.separating_set("a", "z")


def test_it_pickles_with_its_details_and_without_the_data():
    stored = pickle.dumps(discovery(kind=ScoreDiscovery, dag=np.zeros((6, 6)), bic=12.5, search="greedy"))
    assert len(stored) < 5000
    assert pickle.loads(stored).bic == 12.5
    assert not hasattr(pickle.loads(stored), "support")


def test_no_direction_is_invented_on_the_way_out():
    graph = discovery().to_networkx()
    arcs = {a + kind + b for a, b, kind in graph.edges(data="kind")}
    assert arcs == {"a-->b", "b---c", "c---b", "c<->d", "d<->c", "eo->d", "d<-oe", "eo-of", "fo-oe"}
    with pytest.raises(ValueError, match=r"b --- c, c <-> d.*required"):
        discovery().to_dag()
    with pytest.raises(ValueError, match="cycle"):
        discovery(from_dag(np.roll(np.eye(6, dtype=bool), 1, axis=1))).to_dag()
    assert list(discovery(from_dag(np.eye(3, k=1, dtype=bool)), "abc").to_dag().edges) == [("a", "b"), ("b", "c")]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs the Graphviz program")
def test_graphviz_shows_odd_names_as_they_are():
    dot = discovery(names=ODD_NAMES).to_dot().encode()
    svg = ElementTree.fromstring(subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, check=True).stdout)
    assert sorted(text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")) == sorted(ODD_NAMES)


def test_dot_has_both_marks_and_the_label():
    assert '"e" -> "d" [dir=both, arrowtail=odot, arrowhead=normal, label="27"]' in discovery().to_dot(label="weight")


def test_notebooks_get_a_picture_and_escaped_names():
    page = discovery(names=ODD_NAMES)._repr_html_()
    assert "<img" in page
    assert "<b>" not in page
    assert "&lt;b&gt;&amp;amp;" in page


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_saving_leaves_a_file_and_no_open_figure(tmp_path, suffix, start):
    before = pyplot.get_fignums()
    discovery(names=ODD_NAMES).draw(tmp_path / f"graph.{suffix}", label="weight")
    assert (tmp_path / f"graph.{suffix}").read_bytes().startswith(start)
    assert pyplot.get_fignums() == before


def test_drawing_on_given_axes():
    ax = pyplot.Figure().subplots()
    assert discovery().draw(ax=ax, label="weight") is ax
    assert {text.get_text() for text in ax.texts} == {*"abcdef", "1", "8", "15", "27", "29"}
    with pytest.raises(ValueError, match="'weight'"):
        discovery().draw(label="support")


def places(ax):
    return {text.get_text(): text.get_position() for text in ax.texts}


def test_the_searchs_tiers_become_rows_unless_others_are_given():
    data, _ = ck.simulate("linear", graph=[("a", "c"), ("b", "c"), ("c", "d")])
    known = ck.knowledge(tiers=[["a", "b"], ["c", "d"]])
    for search in (
        ck.pc,
        ck.ocd,
        ck.discover,
        lambda data, **options: ck.stability(ck.pc, data, resamples=2, **options),
    ):
        found = search(data, background_knowledge=known)
        y = {name: place[1] for name, place in found.positions().items()}
        assert y["a"] == y["b"] > y["c"] == y["d"]
    assert found.positions(tiers=[])["c"][1] > found.positions(tiers=[])["d"][1]
    assert found.positions(tiers=["d", "a"])["d"][1] > found.positions(tiers=["d", "a"])["a"][1]


def test_fixed_positions_are_the_same_for_two_graphs(tmp_path):
    first, second = discovery(), discovery(from_dag(np.eye(6, k=3, dtype=bool)), "fedcba")
    drawn = [places(found.draw(tmp_path / "a.png", positions=first.positions())) for found in (first, second)]
    assert drawn[0] == drawn[1]
    line = places(first.draw(tmp_path / "a.png", positions={name: (0, k) for k, name in enumerate("abcdefg")}))
    assert sorted(line, key=line.get) == list("fedcba")  # The page's y grows downward.


def test_the_legend_explains_what_is_drawn(tmp_path):
    found = discovery(untested=np.eye(6, k=1, dtype=bool))
    by_group, by_column = {"early": ["a", "b"], "late": "f"}, {"a": "early", "b": "early", "f": "late"}
    for groups in (by_group, by_column):
        ax = found.draw(tmp_path / "a.png", groups=groups)
        texts = [text.get_text() for text in ax.get_legend().get_texts() if text.get_text()]
        assert texts == ["untested", "strength 0.1", "strength 0.4", "strength 0.8", "early", "late"]
        assert ax.figure.bbox.padded(1).count_contains(ax.get_legend().get_window_extent().corners()) == 4
    assert sum(dashes is not None for _, dashes in ax.collections[0].get_linestyle()) == 5
    assert found.draw(tmp_path / "a.png", legend=False).get_legend() is None


def test_lines_show_on_a_dark_background(tmp_path):
    found = ck.pc(ck.simulate("linear", graph=[("a", "b")])[0])
    with pyplot.style.context("dark_background"):
        found.draw(tmp_path / "a.png", legend=False)
    pixels = pyplot.imread(tmp_path / "a.png")[..., :3].mean(axis=2)
    assert pixels[0, 0] == 0
    assert pixels[len(pixels) // 2 - 10 : len(pixels) // 2 + 10].max() > 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiers": [["a"], ["z"]]}, "tiers=.*'z'"),
        ({"tiers": "ab"}, "tiers=.*in order"),
        ({"groups": {"one": ["a"], "two": ["a"]}}, "groups=.*'a' is listed twice"),
        ({"groups": [["a"]]}, "groups=.*Name each"),
        ({"positions": {"a": (0, 0)}}, "positions=.*'b'"),
        ({"positions": dict.fromkeys("abcdef", (0, 0))}, "positions=.*of its own"),
        ({"position": {}}, "'position'.*positions"),
    ],
)
def test_a_bad_arrangement_is_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        discovery().draw(**options)


def test_a_graph_without_edges(tmp_path):
    empty = discovery(np.zeros((6, 6), dtype=int))
    assert repr(empty) == "Test: 6 variables, 5,000 rows, 0 edges"
    assert list(empty.edges) == ["source", "target", "kind", "weight", "sign", "strength", "rows"]
    assert len(empty.positions(groups={"one": ["a", "b"]})) == len(empty.positions(tiers=["a", "b"])) == 6
    assert len(empty.draw(tmp_path / "graph.png").texts) == len(empty.to_dag()) == 6
