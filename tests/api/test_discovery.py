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


def test_a_graph_without_edges(tmp_path):
    empty = discovery(np.zeros((6, 6), dtype=int))
    assert repr(empty) == "Test: 6 variables, 5,000 rows, 0 edges"
    assert list(empty.edges) == ["source", "target", "kind", "weight", "sign", "strength", "rows"]
    assert len(empty.draw(tmp_path / "graph.png").texts) == len(empty.to_dag()) == 6
