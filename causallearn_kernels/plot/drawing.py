"""Drawing a mixed graph with matplotlib."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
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

from causallearn_kernels.graph.marks import ARROW, CIRCLE, skeleton
from causallearn_kernels.plot.layout import Box, Pair, lay_out

# Beyond this many edges a picture takes long and shows nothing.
MAX_EDGES = 1000
# A larger picture is scaled down to this many inches a side, which bounds the memory of its pixels.
MAX_INCHES = 30.0
DOTS_PER_INCH = 200
# Names are broken into lines of about this many characters.
LINE_LENGTH = 18

# Lengths in points.
NAME_SIZE, LABEL_SIZE = 10.0, 8.0
NAME_PADDING, LABEL_PADDING = 6.0, 2.0
ARROW_LENGTH, ARROW_WIDTH, CIRCLE_RADIUS = 7.5, 6.0, 2.8
MARGIN = 8.0

INK, NODE_FILL, NODE_OUTLINE = "#1f2933", "#eaf1f8", "#52708f"
COLOUR_BY_ARROWHEADS = ("#7b8794", INK, "#c2410c")


class Picture:
    """A graph, laid out and ready to be drawn. `labels` gives a text for each edge, by its nodes in either order."""

    def __init__(self, marks: np.ndarray, names: Sequence[str], labels: Mapping[Pair, str] | None = None) -> None:
        if (edges := skeleton(marks).sum() // 2) > MAX_EDGES:
            raise ValueError(
                f"The graph has {edges:,} edges, and a picture can show {MAX_EDGES:,}. "
                "Read .edges, or pass .to_networkx() to a graph viewer."
            )
        self.marks = marks
        self.names = [_wrap(name) for name in names]
        self.labels = {frozenset(pair): text for pair, text in (labels or {}).items()}
        label_sizes = [_extent(text, LABEL_SIZE, LABEL_PADDING) for text in set(self.labels.values())]
        name_sizes = [_extent(name, NAME_SIZE, NAME_PADDING) for name in self.names]
        self.layout = lay_out(marks, name_sizes, max(label_sizes, default=None))

    def fill(self, figure: Figure) -> Axes:
        """Size an empty figure to the picture, and draw on all of it."""
        inches = (np.array([self.layout.width, self.layout.height]) + 2 * MARGIN) / 72
        figure.set_size_inches(*inches * min(1.0, MAX_INCHES / inches.max()))
        return self.draw(figure.add_axes((0, 0, 1, 1)))

    def draw(self, ax: Axes) -> Axes:
        """Draw the picture, text and all, scaled to fit `ax`."""
        ax.set(xlim=(-MARGIN, self.layout.width + MARGIN), ylim=(self.layout.height + MARGIN, -MARGIN), aspect="equal")
        ax.set_axis_off()
        lines: list[Patch] = []
        shapes: list[Patch] = []
        for edge in self.layout.chains:
            ends = self.marks[edge], self.marks[edge[::-1]]
            colour = COLOUR_BY_ARROWHEADS[ends.count(ARROW)]
            corners = self.layout.route(edge)
            for mark, end, away in zip(ends, (corners[0], corners[-1]), (1, -1), strict=True):
                shapes += _mark(mark, end, away, colour)
                end[1] += away * ARROW_LENGTH / 2 * (mark == ARROW)  # A line to the very tip would blunt it.
            lines.append(PathPatch(_curve(corners), fill=False, edgecolor=colour, linewidth=1.0))
            if self.labels:
                lane = self.layout.label_box(edge)
                shapes.append(_rounded_box(lane, facecolor="white", linewidth=0))
                ax.add_artist(_ScaledText(lane.x, lane.y, self.labels[frozenset(edge)], LABEL_SIZE))
        for box, name in zip(self.layout.nodes, self.names, strict=True):
            shapes.append(_rounded_box(box, facecolor=NODE_FILL, edgecolor=NODE_OUTLINE, linewidth=0.8))
            ax.add_artist(_ScaledText(box.x, box.y, name, NAME_SIZE))
        ax.add_collection(PatchCollection(lines + shapes, match_original=True), autolim=False)
        return ax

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

    def __init__(self, x: float, y: float, text: str, size: float) -> None:
        super().__init__(x, y, text, color=INK, ha="center", parse_math=False, usetex=False)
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


def _curve(corners: np.ndarray) -> Path:
    """Straight within the rows, and an S-curve between them."""
    points, codes = [corners[0], corners[1]], [Path.MOVETO, Path.LINETO]
    for start, end, onward in zip(corners[1::2], corners[2::2], corners[3::2], strict=False):
        handle = (0.0, 0.4 * (end[1] - start[1]))
        points += [start + handle, end - handle, end, onward]
        codes += [Path.CURVE4] * 3 + [Path.LINETO]
    return Path(points, codes)


def _mark(mark: int, end: np.ndarray, away: int, colour: str) -> list[Patch]:
    """The shape at an edge's `end`. `away` is the sign of the way from the node along the edge."""
    x, y = end
    if mark == ARROW:
        base = y + away * ARROW_LENGTH
        return [Polygon([(x, y), (x - ARROW_WIDTH / 2, base), (x + ARROW_WIDTH / 2, base)], color=colour, linewidth=0)]
    if mark == CIRCLE:
        return [Circle((x, y + away * (CIRCLE_RADIUS + 0.8)), CIRCLE_RADIUS, facecolor="white", edgecolor=colour)]
    return []


def _rounded_box(box: Box, **style: Any) -> Patch:
    corner = box.x - box.width / 2, box.y - box.height / 2
    return FancyBboxPatch(corner, box.width, box.height, boxstyle="round,pad=0,rounding_size=4", **style)
