from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from matplotlib.transforms import Bbox

from causallearn_kernels.graph import marks as m
from causallearn_kernels.plot import drawing
from causallearn_kernels.plot.drawing import Picture, save

ODD_NAMES = ["$5 or $6", 'a "b"', "<b>&amp;", "a:b", "Größe", "\\frac{", "50%_x^"]


def random_picture(seed, width, labelled):
    rng = np.random.default_rng(seed)
    dag = m.reorder(np.triu(rng.random((width, width)) < rng.uniform(1, 5) / width, 1), rng.permutation(width))
    marks = np.where(dag | dag.T, np.where(rng.random(dag.shape) < 0.8, m.from_dag(dag), m.CIRCLE), 0)
    names = [f"{k} " + "household income before WWW tax"[: rng.integers(32)] for k in range(width)]
    return Picture(marks, names, {(i, j): f"{rng.random():.2g}" for i, j, _ in m.edge_list(marks) if labelled})


def bounds(box, shrink=0.0):
    half = np.array([box.width, box.height]) / 2 - shrink
    return Bbox(np.array([box.x, box.y]) + np.array([-half, half]))


@given(st.integers(0, 10**6), st.sampled_from([2, 5, 11, 25]), st.booleans())
def test_nothing_overlaps_and_causes_stand_above_effects(seed, width, labelled):
    picture = random_picture(seed, width, labelled)
    layout = picture.layout
    assert {frozenset(edge) for edge in layout.chains} == {frozenset(e[:2]) for e in m.edge_list(picture.marks)}
    assert all(layout.nodes[i].y < layout.nodes[j].y for i, j in np.argwhere(m.directed(picture.marks)))
    labels = {edge: layout.label_box(edge) for edge in layout.chains if labelled}
    boxes = {box: bounds(box, 0.01) for box in [*layout.nodes, *labels.values()]}
    assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
    ends = []
    for edge in layout.chains:
        corners = layout.route(edge)
        ends += [corners[0], corners[-1]]
        curve = drawing._curve(corners)
        others = (extent for box, extent in boxes.items() if box is not labels.get(edge))
        assert not any(curve.intersects_bbox(extent, filled=False) for extent in others)
    assert all(np.hypot(*(a - b)) > drawing.ARROW_WIDTH for a, b in combinations(ends, 2))


@pytest.mark.parametrize("inches", [None, (4, 3), (14, 5)])
def test_text_fits_its_box_on_axes_of_any_size(inches):
    picture = random_picture(1, 11, labelled=False)
    figure = Figure(figsize=inches, dpi=150)
    ax = picture.draw(figure.subplots()) if inches else picture.fill(figure)
    FigureCanvasAgg(figure).draw()
    for text, box in zip(ax.texts, picture.layout.nodes, strict=True):
        drawn = text.get_window_extent().transformed(ax.transData.inverted())
        assert abs(drawn.width) < box.width
        assert 0.3 * box.height < abs(drawn.height) < box.height


@pytest.mark.parametrize(("mark", "shapes"), [(m.TAIL, []), (m.ARROW, [Polygon]), (m.CIRCLE, [Circle])])
def test_each_mark_has_its_shape(mark, shapes):
    assert [type(shape) for shape in drawing._mark(mark, np.zeros(2), 1, "black")] == shapes


def test_odd_names_stay_text(tmp_path):
    ax = Picture(m.from_dag(np.eye(7, k=1, dtype=bool)), ODD_NAMES).fill(Figure())
    save(ax, tmp_path / "graph.svg")
    texts = ElementTree.parse(tmp_path / "graph.svg").iter("{http://www.w3.org/2000/svg}text")
    assert [text.text for text in texts] == ODD_NAMES


@settings(max_examples=100)
@given(st.text(st.characters(min_codepoint=32, max_codepoint=400), max_size=120))
def test_wrapping_loses_nothing_but_spaces(name):
    assert "".join(drawing._wrap(name).split()) == "".join(name.split())


def test_a_cycle_is_drawn():
    assert len(Picture(m.from_dag(np.roll(np.eye(3, dtype=bool), 1, axis=1)), "abc").layout.chains) == 3


def test_too_many_edges_are_refused():
    with pytest.raises(ValueError, match=r"1,225 edges.*to_networkx"):
        Picture(m.from_skeleton(~np.eye(50, dtype=bool)), list(map(str, range(50))))
