"""What the user knows about the graph before any search."""

from dataclasses import dataclass, replace

import numpy as np

from causallearn_kernels.graph.marks import ancestors, reorder


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Boolean matrices: `forbidden[i, j]` bans the edge i -> j, and `required[i, j]` demands it.

    The required edges have no cycle, and every edge that would close one with them is forbidden. `tiers` holds
    each variable's tier, or NaN if it is in none; the edges that they ban are in `forbidden` as well.
    """

    forbidden: np.ndarray
    required: np.ndarray
    tiers: np.ndarray | None = None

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

    @property
    def may_cause(self) -> np.ndarray:
        """Where i may be an ancestor of j. A ban on the edge i -> j alone leaves the paths through other variables."""
        later = False if self.tiers is None else self.tiers[:, None] > self.tiers
        return ancestors(~(self.forbidden | later)) & ~(ancestors(self.required).T | later)

    def given_apart(self, apart: np.ndarray) -> "Knowledge":
        """Without the bans on pairs that are known to be apart anyway, so that they count like any other gap."""
        return replace(self, forbidden=self.forbidden & ~apart)

    def select(self, order: list[int]) -> "Knowledge":
        """The knowledge about these variables, in this order."""
        tiers = None if self.tiers is None else self.tiers[order]
        return Knowledge(reorder(self.forbidden, order), reorder(self.required, order), tiers)
