"""What every model of a child reports."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Fits(NamedTuple):
    """One model, fitted to a batch of families. Where it does not apply, the deviance is infinite."""

    deviance: np.ndarray
    penalty: np.ndarray
    name: Callable[[int], str]  # of a family's number in the batch
    row_deviances: Callable[[int], np.ndarray]

    def among(self, places: list[int], count: int) -> "Fits":
        """These fits at their places in a larger batch, whose other families have none."""
        deviance, penalty = np.full((2, count), np.inf)
        deviance[places], penalty[places] = self.deviance, self.penalty
        return Fits(
            deviance, penalty, lambda k: self.name(places.index(k)), lambda k: self.row_deviances(places.index(k))
        )
