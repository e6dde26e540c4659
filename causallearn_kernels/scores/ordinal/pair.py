"""The two models of a pair of variables, x -> y and y -> x, compared."""

from collections.abc import Sequence

import numpy as np

from causallearn_kernels.data.discretisation import Discretised
from causallearn_kernels.scores.ordinal.score import OrdinalScore


class Directions:
    """Both models of each version of a pair, that is, of each way to cut it.

    The figures are means over the versions. Positive evidence favours x -> y.
    """

    def __init__(self, versions: Sequence[Discretised], link: str, criterion: str, penalty: float) -> None:
        # Every version adds an x and a y to one score, so that all models are fitted together.
        self._score = OrdinalScore(np.concatenate([version.codes for version in versions]), link, criterion, penalty)
        self._families = [(k, parents) for k in range(2 * len(versions)) for parents in ((), (k ^ 1,))]
        deviances = self._score.deviances(self._families)
        x_alone, x_given_y, y_alone, y_given_x = deviances.reshape(-1, 4).mean(axis=0).tolist()
        x_charge, y_charge = self._score.charges.reshape(-1, 2).mean(axis=0).tolist()
        forward, backward = y_alone - y_given_x, x_alone - x_given_y  # the deviance that each edge saves

        self.deviance_evidence = forward - backward
        self.evidence = self.deviance_evidence - x_charge + y_charge
        self.dependence = max(forward - x_charge, backward - y_charge)

    def standard_error(self) -> float:
        """That of the deviance evidence."""
        x_alone, x_given_y, y_alone, y_given_x = (self._families[k::4] for k in range(4))
        return self._score.standard_error(x_alone + y_given_x, y_alone + x_given_y) / len(x_alone)
