"""What the user knows about the graph before any search."""

from dataclasses import dataclass

import numpy as np

from causallearn_kernels.graph.marks import reorder


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Boolean matrices: `forbidden[i, j]` bans the edge i -> j, and `required[i, j]` demands it.

    The required edges have no cycle, and every edge that would close one with them is forbidden.
    """

    forbidden: np.ndarray
    required: np.ndarray

    @classmethod
    def none(cls, width: int) -> "Knowledge":
        """No knowledge about `width` variables."""
        return cls(np.zeros((width, width), dtype=bool), np.zeros((width, width), dtype=bool))

    @property
    def excluded(self) -> np.ndarray:
        """The pairs that may not be adjacent, since both directions are forbidden."""
        return self.forbidden & self.forbidden.T

    @property
    def joined(self) -> np.ndarray:
        """The pairs that must be adjacent."""
        return self.required | self.required.T

    def given_apart(self, apart: np.ndarray) -> "Knowledge":
        """Without the bans on pairs that are known to be apart anyway, so that they count like any other gap."""
        return Knowledge(self.forbidden & ~apart, self.required)

    def select(self, order: list[int]) -> "Knowledge":
        """The knowledge about these variables, in this order."""
        return Knowledge(reorder(self.forbidden, order), reorder(self.required, order))
