from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from matplotlib.path import Path
from matplotlib.transforms import Bbox
from scipy.spatial.distance import pdist, squareform

from causallearn_kernels.graph import marks as m
from causallearn_kernels.plot import drawing
from causallearn_kernels.plot.drawing import Picture, save
from causallearn_kernels.plot.style import Palette

ODD_NAMES = ["$5 or $6", 'a "b"', "<b>&amp;", "a:b", "Größe", "\\frac{", "50%_x^"]


def picture_of(marks, names, **options):
    return Picture(marks, names, np.full(marks.shape, "+"), np.full(marks.shape, 0.4), **options)


def random_picture(seed, width, labelled, edges_per_node=(0.5, 1.4), **options):
    rng = np.random.default_rng(seed)
    dag = np.zeros((width, width), dtype=bool)
    chosen = rng.permutation(np.transpose(np.triu_indices(width, 1)))[: int(rng.uniform(*edges_per_node) * width)]
    dag[tuple(chosen.T)] = True
    dag = m.reorder(dag, rng.permutation(width))
    marks = np.where(dag | dag.T, np.where(rng.random(dag.shape) < 0.8, m.from_dag(dag), m.CIRCLE), 0)
    names = [f"{k} " + "household income before WWW tax"[: rng.integers(32)] for k in range(width)]
    labels = {(i, j): f"{rng.random():.2g}" for i, j, _ in m.edge_list(marks) if labelled}
    return picture_of(marks, names, labels=labels, **options)


def bounds(box, shrink=0.01):
    half = np.array([box.width, box.height]) / 2 - shrink
    return Bbox(np.array([box.x, box.y]) + np.array([-half, half]))


def edges_through_nodes(picture):
    """Also checks that each edge has a line which touches both its nodes, and that no nodes overlap."""
    layout = picture.layout
    assert {frozenset(edge) for edge in layout.routes} == {frozenset(e[:2]) for e in m.edge_list(picture.marks)}
    assert not any(bounds(a).overlaps(bounds(b)) for a, b in combinations(layout.nodes, 2))
    count = 0
    for (i, j), route in layout.routes.items():
        assert bounds(layout.nodes[i], -1).contains(*route[0])
        assert bounds(layout.nodes[j], -1).contains(*route[-1])
        count += any(Path(route).intersects_bbox(bounds(node, 1), filled=False) for node in layout.nodes)
    return count


@given(st.integers(0, 10**6), st.sampled_from([2, 5, 11, 25]), st.booleans())
def test_in_layers_nothing_overlaps_and_causes_stand_above_effects(seed, width, labelled):
    picture = random_picture(seed, width, labelled)
    layout = picture.layout
    assert edges_through_nodes(picture) == 0
    assert all(layout.nodes[i].y < layout.nodes[j].y for i, j in np.argwhere(m.directed(picture.marks)))
    assert len(layout.labels) == len(picture.labels)
    assert not any(bounds(a).overlaps(bounds(b)) for a, b in combinations([*layout.nodes, *layout.labels.values()], 2))
    ends = [route[end] for route in layout.routes.values() for end in (0, -1)]
    assert all(np.hypot(*(a - b)) > 10 for a, b in combinations(ends, 2))


def test_a_tree_is_drawn_without_crossings():
    tree = nx.to_numpy_array(nx.balanced_tree(2, 3, nx.DiGraph), dtype=bool)
    routes = picture_of(m.from_dag(tree), list("abcdefghijklmno")).layout.routes.values()
    assert not any(Path(a).intersects_path(Path(b), filled=False) for a, b in combinations(routes, 2))


@given(st.integers(0, 10**6), st.sampled_from([3, 9, 22]), st.booleans())
def test_tiers_stand_in_order_and_small_ones_in_a_row(seed, width, labelled):
    tiers = np.append([0, 1], np.random.default_rng(seed).choice([0, 1, 1, 2, np.nan], width - 2))
    picture = random_picture(seed, width, labelled, tiers=tiers)
    y = np.array([box.y for box in picture.layout.nodes])
    assert edges_through_nodes(picture) <= 0.15 * len(picture.layout.routes)
    assert (y[:, None] < y)[tiers[:, None] < tiers].all()
    assert all(np.ptp(y[tiers == tier]) == 0 for tier in (0, 1, 2) if 0 < (tiers == tier).sum() <= 4)
    assert not any(top <= free <= bottom for top, bottom in picture.layout.bands for free in y[np.isnan(tiers)])


@pytest.mark.parametrize("named", [False, True])
def test_a_dense_graph_shows_its_scales_on_one_page(named):
    rng = np.random.default_rng(0)
    scale = rng.permutation(25) // 5
    together = scale[:, None] == scale
    dag = np.triu(rng.random((25, 25)) < np.where(together, 0.8, 0.15), 1)
    groups = {f"scale {k}": np.flatnonzero(scale == k) for k in range(5 * named)}
    names = [f"Q{k}" for k in range(25)]
    picture = Picture(m.from_dag(dag), names, np.full(dag.shape, "+"), np.where(together, 0.3, 0.1), groups=groups)
    ax = picture.fill(Figure())
    assert (ax.figure.get_size_inches() < (8.3, 11.7)).all()
    assert edges_through_nodes(picture) <= 2
    distances = squareform(pdist([(box.x, box.y) for box in picture.layout.nodes]))
    assert (scale[distances.argsort()[:, 1]] == scale).all()
    assert {text.get_text() for text in ax.texts} == {*names, *groups}


def test_signs_differ_in_greyscale_and_widths_follow_strength():
    for background in ("white", "black"):
        palette = Palette(background)
        styles = {stroke: palette.line(stroke, 0.4) for stroke in ("+", "-", "~", "untested")}
        contrast = {stroke: abs(np.mean(to_rgb(s["color"]) - palette.paper)) for stroke, s in styles.items()}
        assert min(contrast.values()) > 0.3
        assert contrast["+"] > contrast["~"] + 0.25
        assert len({str(styles[stroke]["linestyle"]) for stroke in ("+", "-", "untested")}) == 3
    assert palette.line("+", 0.8)["linewidth"] > 3 * palette.line("+", 0.1)["linewidth"]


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
    palette, route = Palette("white"), np.array([[0, 0], [0, 30.0]])
    assert [type(shape) for shape in drawing._with_mark(mark, route, palette.line("+", 0.3), palette)[0]] == shapes


def test_odd_names_stay_text(tmp_path):
    ax = picture_of(m.from_dag(np.eye(7, k=1, dtype=bool)), ODD_NAMES, groups={"_$a$": [0]}).fill(Figure())
    save(ax, tmp_path / "graph.svg")
    texts = ElementTree.parse(tmp_path / "graph.svg").iter("{http://www.w3.org/2000/svg}text")
    texts = [text.text for text in texts]
    assert texts[:7] == ODD_NAMES
    assert "_$a$" in texts


@settings(max_examples=100)
@given(st.text(st.characters(min_codepoint=32, max_codepoint=400), max_size=120))
def test_wrapping_loses_nothing_but_spaces(name):
    assert "".join(drawing._wrap(name).split()) == "".join(name.split())


def test_a_cycle_is_drawn():
    assert len(picture_of(m.from_dag(np.roll(np.eye(3, dtype=bool), 1, axis=1)), "abc").layout.routes) == 3


def test_too_many_edges_are_refused():
    with pytest.raises(ValueError, match=r"1,225 edges.*to_networkx"):
        picture_of(m.from_skeleton(~np.eye(50, dtype=bool)), list(map(str, range(50))))
