"""What every layout yields. All lengths are in points, and y grows downward."""

from dataclasses import dataclass, field

import numpy as np

Pair = tuple[int, int]
Size = tuple[float, float]


@dataclass(eq=False)
class Box:
    """A node or a label. (x, y) is its centre."""

    width: float = 0.0
    height: float = 0.0
    x: float = 0.0
    y: float = 0.0

    def corners(self) -> np.ndarray:
        return np.array([(self.x + a * self.width, self.y + b * self.height) for a in (-0.5, 0.5) for b in (-0.5, 0.5)])

    def holds(self, points: np.ndarray) -> np.ndarray:
        return (2 * np.abs(points - (self.x, self.y)) < (self.width, self.height)).all(axis=1)

    def overlaps(self, other: "Box") -> bool:
        grown = Box(self.width + other.width, self.height + other.height, self.x, self.y)
        return bool(grown.holds(np.array([(other.x, other.y)]))[0])


@dataclass
class Layout:
    """Per edge (i, j), the points of its line from i's box to j's, and its label. Per tier, its top and bottom."""

    nodes: list[Box]
    routes: dict[Pair, np.ndarray]
    labels: dict[Pair, Box]
    bands: list[tuple[float, float]] = field(default_factory=list)

    def corners(self, captions: list[Box]) -> tuple[np.ndarray, np.ndarray]:
        """The top left and the bottom right of everything."""
        boxes = [box.corners() for box in (*self.nodes, *self.labels.values(), *captions)]
        points = np.vstack([*boxes, *self.routes.values()])
        return points.min(axis=0), points.max(axis=0)

    def covered_by(self, box: Box) -> int:
        """How much of the lines, and above all of the nodes, a box would hide."""
        lines = sum(bool(box.holds(route).any()) for route in self.routes.values())
        return lines + sum(100 * box.overlaps(node) for node in self.nodes)
