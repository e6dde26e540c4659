"""What a search may ask of a score."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

Family = tuple[int, tuple[int, ...]]  # a child and its parents


class LocalScore(ABC):
    """A score needs only `costs`. Whatever else it offers makes a search quicker or its verdict surer."""

    nested = False  # Whether a further parent never raises the deviance nor lowers the penalty, which gives bounds.
    edge_penalty = 20.0  # A typical one. It tells a search which DAGs are close rivals.

    @abstractmethod
    def costs(self, families: Sequence[Family]) -> np.ndarray:
        """The cost of each family, on the scale of BIC. Smaller is better."""

    def penalty(self, family: Family) -> float:
        """The part of a scored family's cost that is not deviance."""
        return 0.0

    def row_deviances(self, family: Family) -> np.ndarray:
        """Each row's share of a scored family's deviance. A score that cannot tell gives a single zero."""
        return np.zeros(1)

    def effort(self, family: Family) -> float:
        """Roughly how long the family's cost takes, in units of a third of a microsecond."""
        return 10_000

    def promising(self, families: Sequence[Family], candidates: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        """For each family, already scored, those of its candidates that might lower its cost as one more parent."""
        return list(candidates)
