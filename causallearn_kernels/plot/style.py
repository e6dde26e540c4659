"""Colours, line styles and the legend. Whatever a colour says of an edge, its dashes or lightness say too."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

Colour = tuple[float, float, float]


class Stroke(NamedTuple):
    meaning: str
    on_light: str
    on_dark: str
    dashes: tuple[float, float] | None = None


STROKES = {
    "+": Stroke("positive", "#1b4a86", "#9cc7ff"),
    "-": Stroke("negative", "#c8500f", "#ff9a57", (5.0, 2.2)),
    "~": Stroke("not monotone, or nominal", "#9aa1a9", "#777f88"),
    "untested": Stroke("untested", "#555c64", "#b9c0c7", (1.0, 2.6)),
    "": Stroke("", "#3b4652", "#d5dbe1"),  # Results from release 0.1 have no signs.
}
# After Okabe and Ito's colours, which the colour-blind can tell apart, and four more.
GROUP_COLOURS = (
    *("#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0047b2", "#d53e00", "#f0e442"),
    *("#777777", "#7a3fd1", "#8c5a2b", "#9acd32"),
)
NODE_COLOUR = "#52708f"
SHOWN_STRENGTHS = (0.1, 0.4, 0.8)


def line_width(strength: float) -> float:
    return 1.0 if np.isnan(strength) else 0.25 + 3.4 * strength


class Palette:
    """The colours that suit a background."""

    def __init__(self, background: Any) -> None:
        self.paper = np.array(to_rgb(background if to_rgba(background)[3] else "white"))
        self.is_dark = self.paper.mean() < 0.5
        self.ink = "#f2f5f8" if self.is_dark else "#1f2933"

    def tint(self, colour: str, share: float) -> Colour:
        red, green, blue = share * np.array(to_rgb(colour)) + (1 - share) * self.paper
        return red, green, blue

    def node(self, group: int) -> dict[str, Any]:
        """The style of a node in this group, or in none for -1."""
        if group < 0:
            return {"facecolor": self.tint(NODE_COLOUR, 0.35 if self.is_dark else 0.13), "edgecolor": NODE_COLOUR}
        return {"facecolor": self.group(group, 0.42), "edgecolor": self.tint(self.ink, 0.6)}

    def group(self, group: int, share: float) -> Colour:
        return self.tint(GROUP_COLOURS[group % len(GROUP_COLOURS)], share)

    def line(self, stroke: str, strength: float) -> dict[str, Any]:
        """The style of an edge. Matplotlib measures dashes in line widths, and ours grow more slowly."""
        _, on_light, on_dark, dashes = STROKES[stroke]
        width = line_width(np.nan if stroke == "untested" else strength)
        style = (0, tuple(length / width**0.7 for length in dashes)) if dashes else "solid"
        return {"color": on_dark if self.is_dark else on_light, "linewidth": width, "linestyle": style}


def legend_columns(palette: Palette, strokes: Collection[str], groups: Sequence[str]) -> list[list[tuple[Artist, str]]]:
    """A column for the strokes in use, one for the widths, and as many as the groups need."""

    def sample(**style: Any) -> Line2D:
        return Line2D([], [], solid_capstyle="butt", **style)

    signs = [(sample(**palette.line(key, 0.35)), s.meaning) for key, s in STROKES.items() if key and key in strokes]
    widths = [(sample(**palette.line("", strength)), f"strength {strength}") for strength in SHOWN_STRENGTHS]
    patches = [(Patch(**palette.node(k), linewidth=0.8), name) for k, name in enumerate(groups)]
    rows = max(3, -(-len(patches) // 2))
    columns: list[Any] = [signs, widths * bool(signs), patches[:rows], patches[rows:]]
    return [column for column in columns if column]
