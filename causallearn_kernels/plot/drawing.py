"""Drawing a mixed graph with matplotlib."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from os import PathLike
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle, FancyBboxPatch, Patch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from scipy.spatial import ConvexHull

from causallearn_kernels.graph.marks import ARROW, CIRCLE, directed, skeleton
from causallearn_kernels.plot import placement
from causallearn_kernels.plot.layered import layered_layout
from causallearn_kernels.plot.layout import Box, Layout, Pair
from causallearn_kernels.plot.routing import curved_layout
from causallearn_kernels.plot.style import Palette, legend_columns

# Beyond this many edges a picture takes long and shows nothing.
MAX_EDGES = 1000
# A larger picture is scaled down to this many inches a side, which bounds the memory of its pixels.
MAX_INCHES = 30.0
DOTS_PER_INCH = 200
# Names are broken into lines of about this many characters.
LINE_LENGTH = 18

# Layers suit a graph with up to this many edges per node, or this many edges in all.
SPARSE_EDGES_PER_NODE, FEW_EDGES = 1.5, 14

# Lengths in points.
NAME_SIZE, LABEL_SIZE = 10.0, 8.0
NAME_PADDING, LABEL_PADDING = 6.0, 2.0
CIRCLE_RADIUS = 2.8
MARGIN, BAND_PADDING, ISLAND_PADDING = 14.0, 9.0, 7.0
LEGEND_LINE, LEGEND_HANDLE = 1.45 * LABEL_SIZE, 4.2 * LABEL_SIZE


@dataclass(eq=False)
class Picture:
    """A graph, ready to be laid out and drawn.

    Attributes
    ----------
    strokes, strengths
        Per pair of nodes, the edge's key in `style.STROKES`, and its strength or NaN.
    labels
        A text for each edge, by its nodes in either order.
    tiers, positions
        Per node, its tier or NaN, and its (x, y) with y upward.
    groups
        The nodes of each group, by its name.
    """

    marks: np.ndarray
    names: Sequence[str]
    strokes: np.ndarray
    strengths: np.ndarray
    labels: Mapping[Pair, str] = field(default_factory=dict)
    tiers: np.ndarray | None = None
    groups: Mapping[str, Sequence[int]] = field(default_factory=dict)
    positions: np.ndarray | None = None
    has_legend: bool = True

    def __post_init__(self) -> None:
        self._edge_count = skeleton(self.marks).sum() // 2
        if self._edge_count > MAX_EDGES:
            raise ValueError(
                f"The graph has {self._edge_count:,} edges, and a picture can show {MAX_EDGES:,}. "
                "Read .edges, or pass .to_networkx() to a graph viewer."
            )
        self._group_of = np.full(len(self.names), -1)
        for number, members in enumerate(self.groups.values()):
            self._group_of[list(members)] = number

    @cached_property
    def layout(self) -> Layout:
        sizes = [_extent(_wrap(name), NAME_SIZE, NAME_PADDING) for name in self.names]
        label_size = max((_extent(text, LABEL_SIZE, LABEL_PADDING) for text in set(self.labels.values())), default=None)
        weights = skeleton(self.marks) * np.nan_to_num(self.strengths, nan=0.3).clip(0.01)
        boxes, arrows = np.array(sizes), directed(self.marks)
        bands: list[tuple[float, float]] = []
        room = boxes + 0.6 * np.array(label_size or 0)
        if self.positions is not None:
            points = placement.as_given(self.positions, boxes)
        elif self.tiers is not None and len(set(self.tiers[~np.isnan(self.tiers)])) > 1:
            points, bands = placement.in_tiers(weights, room, self._group_of, self.tiers, arrows)
        elif self.groups or self._edge_count > max(FEW_EDGES, SPARSE_EDGES_PER_NODE * len(sizes)):
            points = placement.in_cloud(weights, room, self._group_of)
            causes, effects = np.nonzero(arrows)
            points[:, 1] *= 1 if points[causes, 1].sum() <= points[effects, 1].sum() else -1
        else:
            return layered_layout(self.marks, sizes, label_size)
        return replace(curved_layout(points, boxes, weights, label_size), bands=bands)

    @cached_property
    def _islands(self) -> dict[int, tuple[str, np.ndarray, Box]]:
        """The name, outline and caption of each group that stands alone. These tell groups apart in greyscale too."""
        nodes, islands = self.layout.nodes, {}
        centres = np.array([(box.x, box.y) for box in nodes])
        for number, (name, members) in enumerate(self.groups.items()):
            if len(members) < 2:
                continue
            corners = np.vstack([nodes[k].corners() for k in members])
            outline = corners[ConvexHull(corners).vertices]
            if Path(outline).contains_points(centres[self._group_of != number]).any():
                continue
            width, height = _extent(name, LABEL_SIZE + 1, 1)
            captions = []
            for shift, side in product((0, -0.35, 0.35, -0.7, 0.7), (-1, 1)):
                x, y = outline[side * outline[:, 1] > (side * outline[:, 1]).max() - 1].mean(axis=0)
                captions.append(Box(width, height, x + shift * width, y + side * (ISLAND_PADDING + height / 2)))
            islands[number] = name, outline, min(captions, key=self.layout.covered_by)
        return islands

    def fill(self, figure: Figure) -> Axes:
        """Size an empty figure to the picture, and draw on all of it."""
        top_left, bottom_right, _ = self._frame(self._legend(Palette("white")))
        inches = (bottom_right - top_left) / 72
        figure.set_size_inches(*inches * min(1.0, MAX_INCHES / inches.max()))
        return self.draw(figure.add_axes((0, 0, 1, 1)))

    def draw(self, ax: Axes) -> Axes:
        """Draw the picture, text and all, scaled to fit `ax`."""
        figure: Any = ax.figure.figure  # The first may be a subfigure.
        palette = Palette(figure.get_facecolor())
        legend = self._legend(palette)
        (left, top), (right, bottom), legend_top = self._frame(legend)
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        ax.set_axis_off()
        ax.apply_aspect()
        scale = ax.bbox.width * 72 / figure.dpi / (right - left)

        patches = [
            _rounded_box(
                Box(right - left - 4, low - high + 2 * BAND_PADDING, (left + right) / 2, (low + high) / 2),
                facecolor=palette.tint("#808080", 0.18 if palette.is_dark else 0.08),
                linewidth=0,
            )
            for high, low in self.layout.bands
        ]
        for number, (name, outline, caption) in self._islands.items():
            patches.append(Polygon(outline, color=palette.group(number, 0.16), linewidth=2 * ISLAND_PADDING))
            ax.add_artist(_ScaledText(caption, name, LABEL_SIZE + 1, palette))
        patches += self._edges(palette)
        for (i, j), box in self.layout.labels.items():
            patches.append(_rounded_box(box, facecolor=palette.paper, linewidth=0))
            ax.add_artist(_ScaledText(box, self.labels.get((i, j)) or self.labels.get((j, i), ""), LABEL_SIZE, palette))
        for box, name, group in zip(self.layout.nodes, self.names, self._group_of, strict=True):
            patches.append(_rounded_box(box, linewidth=0.8, **palette.node(group)))
            ax.add_artist(_ScaledText(box, _wrap(name), NAME_SIZE, palette))
        shapes = PatchCollection(patches, match_original=True, capstyle="butt", joinstyle="round")
        shapes.set_linewidth([scale * patch.get_linewidth() for patch in patches])
        ax.add_collection(shapes, autolim=False)
        if legend:
            _add_legend(ax, legend, ((left + right) / 2, legend_top), scale, palette)
        return ax

    def _edges(self, palette: Palette) -> list[Patch]:
        """The lines, with the strongest on top, then the marks."""
        lines: list[Patch] = []
        marks: list[Patch] = []
        for edge in sorted(self.layout.routes, key=lambda edge: np.nan_to_num(self.strengths[edge])):
            route, style = self.layout.routes[edge], palette.line(self.strokes[edge], self.strengths[edge])
            for end in (edge, edge[::-1]):
                shapes, route = _with_mark(self.marks[end], route, style, palette)
                marks, route = marks + shapes, route[::-1]
            lines.append(PathPatch(Path(route), fill=False, **style))
        return lines + marks

    def _legend(self, palette: Palette) -> list[list[Any]]:
        used = set(self.strokes[skeleton(self.marks)])
        return legend_columns(palette, used, list(self.groups)) if self.has_legend else []

    def _frame(self, legend: list[list[Any]]) -> tuple[np.ndarray, np.ndarray, float]:
        """The top left and the bottom right of the page, and the top of the legend, which stands below the graph."""
        top_left, bottom_right = self.layout.corners([caption for *_, caption in self._islands.values()])
        bands = np.ravel(self.layout.bands)
        top_left[1], bottom_right[1] = bands.min(initial=top_left[1]), bands.max(initial=bottom_right[1])
        top_left, bottom_right = top_left - MARGIN, bottom_right + MARGIN
        width = sum(max(_extent(text, LABEL_SIZE, 0)[0] for _, text in column) + LEGEND_HANDLE for column in legend)
        spare = max(0.0, width + MARGIN - (bottom_right[0] - top_left[0])) / 2
        height = LEGEND_LINE * (max(map(len, legend)) + 0.7) if legend else 0
        return top_left - [spare, 0], bottom_right + np.array([spare, height]), bottom_right[1]

    def to_html(self) -> str:
        """An image tag that holds the picture."""
        file = io.BytesIO()
        figure = Figure()
        self.fill(figure)
        figure.savefig(file, format="svg")
        return f'<img alt="causal graph" src="data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}">'


def save(ax: Axes, path: str | PathLike) -> None:
    """Save the figure of `ax`, with text that can be searched and edited in SVG and PDF."""
    figure: Any = ax.figure.figure  # The first may be a subfigure.
    with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
        figure.savefig(path, dpi=DOTS_PER_INCH)


class _ScaledText(Text):
    """Plain text whose size is in the axes' units, so that it fits its box on axes of any size."""

    def __init__(self, box: Box, text: str, size: float, palette: Palette) -> None:
        super().__init__(box.x, box.y, text, color=palette.ink, ha="center", parse_math=False, usetex=False)
        self.set(verticalalignment="center" if "\n" in text else "center_baseline", fontsize=size, in_layout=False)
        self._size_in_units = size

    def draw(self, renderer: Any) -> None:
        (left, _), (right, _) = self.get_transform().transform([(0, 0), (self._size_in_units, 0)])
        self.get_fontproperties().set_size((right - left) / renderer.points_to_pixels(1.0))
        super().draw(renderer)


def _wrap(name: str) -> str:
    lines = [""]
    for word in re.findall(rf"[^\s_/.-]{{1,{2 * LINE_LENGTH}}}[\s_/.-]*|[\s_/.-]+", re.sub(r"[\x00-\x1f]", " ", name)):
        if lines[-1] and len(lines[-1] + word.rstrip()) > LINE_LENGTH:
            lines.append("")
        lines[-1] += word
    return "\n".join(line.rstrip() for line in lines)


def _extent(text: str, size: float, padding: float) -> tuple[float, float]:
    lines = text.split("\n")
    font = FontProperties(size=size)
    width = max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)
    # On a screen, hinting makes text a little wider than its outline.
    return 1.05 * width + 2 * padding, 1.2 * size * len(lines) + 1.5 * padding


def _with_mark(mark: int, route: np.ndarray, style: dict[str, Any], palette: Palette) -> tuple[list[Patch], np.ndarray]:
    """The shape at the start of a route, and the route from behind it: a line to an arrow's very tip would blunt it."""
    if mark not in (ARROW, CIRCLE):
        return [], route
    length = 6 + 1.1 * style["linewidth"] if mark == ARROW else 2 * CIRCLE_RADIUS + 0.8
    travelled = np.append(0, np.hypot(*np.diff(route, axis=0).T).cumsum())
    tip, base = route[0], np.array([np.interp(length, travelled, axis) for axis in route.T])
    along = (base - tip) / np.hypot(*(base - tip))
    rest = np.vstack([base - 0.5 * along, route[min(travelled.searchsorted(length), len(route) - 1) :]])
    if mark == CIRCLE:
        centre = tuple(base - CIRCLE_RADIUS * along)
        return [Circle(centre, CIRCLE_RADIUS, facecolor=palette.paper, edgecolor=style["color"], linewidth=1)], rest
    side = (2.1 + 0.8 * style["linewidth"]) * np.array([-along[1], along[0]])
    return [Polygon([tip, base + side, base - side], color=style["color"], linewidth=0)], rest


def _add_legend(ax: Axes, columns: list[list[Any]], top: tuple[float, float], scale: float, palette: Palette) -> None:
    rows, blank = max(map(len, columns)), (Patch(visible=False), "")
    handles, texts = zip(
        *(entry for column in columns for entry in column + [blank] * (rows - len(column))), strict=True
    )
    for handle in handles:
        handle.set_linewidth(scale * handle.get_linewidth())
    spacing = {"labelspacing": 0.4, "columnspacing": 1.2, "handlelength": 2.4, "borderpad": 0, "borderaxespad": 0}
    place = {"loc": "upper center", "bbox_to_anchor": top, "bbox_transform": ax.transData, "ncols": len(columns)}
    style: dict[str, Any] = {"fontsize": scale * LABEL_SIZE, "frameon": False, **spacing, **place}
    legend = ax.legend(handles, [""] * len(texts), **style)
    legend.set_in_layout(False)
    for artist, text in zip(legend.get_texts(), texts, strict=True):
        artist.set(text=text, color=palette.ink, parse_math=False, usetex=False)


def _rounded_box(box: Box, **style: Any) -> Patch:
    corner = box.x - box.width / 2, box.y - box.height / 2
    return FancyBboxPatch(corner, box.width, box.height, boxstyle="round,pad=0,rounding_size=4", **style)
