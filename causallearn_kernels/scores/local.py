"""What a search may ask of a score."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Family = tuple[int, tuple[int, ...]]  # a child and its parents

# Families are compared in groups whose rows' deviances have at most about this many entries.
COMPARED_ENTRIES = 5_000_000


class Contest(NamedTuple):
    """The families in which two DAGs differ, and whether those are Markov equivalent."""

    own: tuple[Family, ...]
    rival: tuple[Family, ...]
    equivalent: bool


class Lead(NamedTuple):
    """By how much a rival is worse, in the rows where all columns that matter were observed."""

    cost: float
    deviance: float
    error: float  # the standard error of both
    rows: float


class LocalScore(ABC):
    """A score needs only `costs`. Whatever else it offers makes a search quicker or its verdict surer."""

    rows: float
    sketch: "LocalScore | None" = None  # A far cheaper score that tells a search where to look.
    nested = False  # Whether a further parent never raises the deviance nor lowers the penalty, which gives bounds.

    @abstractmethod
    def costs(self, families: Sequence[Family]) -> np.ndarray:
        """The cost of each family, on the scale of BIC. Smaller is better."""

    def penalty(self, family: Family) -> float:
        """The part of a scored family's cost that is not deviance."""
        return 0.0

    def row_deviances(self, families: Sequence[Family]) -> np.ndarray | None:
        """Each row's share of each family's deviance, with NaN where a cell is missing."""
        return None

    def compare(self, contests: Sequence[Contest]) -> list[Lead]:
        """Each rival's lag, with Vuong's (1989) standard error. Without rows, that of nested models stands in."""
        leads, step = [], max(1, int(COMPARED_ENTRIES / self.rows / 2))
        for group in (contests[start : start + step] for start in range(0, len(contests), step)):
            families = list(dict.fromkeys(family for own, rival, _ in group for family in own + rival))
            rows = self.row_deviances(families)
            found = dict(zip(families, self.costs(families) if rows is None else rows, strict=True))
            for own, rival, _ in group:
                lag: Any = sum(found[family] for family in rival) - sum(found[family] for family in own)
                penalty = sum(map(self.penalty, rival)) - sum(map(self.penalty, own))
                if rows is None:
                    leads.append(Lead(lag, lag - penalty, 2 * (abs(lag - penalty) + 1) ** 0.5, self.rows))
                else:
                    lag = lag[~np.isnan(lag)].astype(float)
                    error = max(lag @ lag - lag.sum() ** 2 / max(len(lag), 1), 0) ** 0.5
                    leads.append(
                        Lead(lag.sum() + penalty, lag.sum(), error, len(lag)) if len(lag) else Lead(0, 0, 0, 0)
                    )
        return leads

    def effort(self, family: Family) -> float:
        """Roughly how long the family's cost takes, in units of a third of a microsecond."""
        return 10_000

    def promising(self, families: Sequence[Family], candidates: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        """For each family, already scored, the candidates whose joining or leaving its parents might lower its cost."""
        return list(candidates)
