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
