"""A cheap stand-in for the mixed score, which tells a search where to look."""

from collections.abc import Sequence

import numpy as np

from causallearn_kernels.scores.local import Family, LocalScore
from causallearn_kernels.scores.mixed.design import FLOOR, Whitening, choose_prior
from causallearn_kernels.scores.mixed.discrete import table_fits
from causallearn_kernels.scores.mixed.parents import Designs, padded

BATCH = 40
# A candidate parent is fitted if a screen expects it to earn this share of its edge's penalty.
SCREEN_SHARE = 0.7


class Sketch(LocalScore):
    """A normal, additive model of the child's trend, whose time does not grow with the rows; or a free table, if the
    child has no order. A child without parents costs nothing."""

    rows: int

    def __init__(self, designs: Designs, edge: float) -> None:
        self._designs, self._variables, self._edge, self.rows = designs, designs.variables, edge, designs.rows
        self.roots = table_fits(self._variables, [(k, ()) for k in range(len(self._variables))]).deviance
        self._counts = [len(v.targets) if v.role == "nominal" else 1 for v in self._variables]

    def costs(self, families: Sequence[Family]) -> np.ndarray:
        costs = self.least_squares(families, self._counts)
        tables = table_fits(self._variables, [f if self._variables[f[0]].has_no_order else None for f in families])
        tabled = np.isfinite(tables.deviance)
        roots = self.roots[[child for child, _ in families]]
        costs[tabled] = np.minimum(costs[tabled], (tables.deviance + tables.penalty)[tabled] - roots[tabled])
        return costs + [self._edge * len(parents) for _, parents in families]

    def least_squares(self, families: Sequence[Family], counts: Sequence[int]) -> np.ndarray:
        """What the parents add to the cost of the first `counts[child]` functions of each child."""
        costs = np.empty(len(families))
        for batch in _by_size(families):
            places, block, whitening, own, coordinates = self._regress([families[k] for k in batch], counts)
            t_squared = (coordinates**2 / whitening.noise(self.rows, coordinates)).sum(axis=1, keepdims=True)
            profile, trends = self._designs.profile[places], (block % 2 == 0) & (places > 0)
            prior = choose_prior(
                t_squared, whitening.information, block, profile, _count(own), required=trends[:, None]
            )
            left = np.maximum(1 - np.vecdot(coordinates, coordinates) / self.rows, FLOOR)
            costs[batch] = self.rows * np.log(left).sum(axis=1) + t_squared.sum((1, 2)) + prior.change.sum((1, 2))
        return costs

    def effort(self, family: Family) -> float:
        return 40 + 5 * len(family[1]) ** 2

    def promising(self, families: Sequence[Family], candidates: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        kept, designs = list(candidates), self._designs
        for batch in _by_size(families):
            places, _, whitening, own, coordinates = self._regress([families[k] for k in batch], self._counts)
            noise = whitening.noise(self.rows, coordinates)
            savings = designs.savings(whitening, places, designs.gram[own], coordinates, noise, _count(own))
            for index, hopeful in zip(batch, (savings > SCREEN_SHARE * self._edge).tolist(), strict=True):
                kept[index] = [k for k in candidates[index] if hopeful[k] or k in families[index][1]]
        return kept

    def _regress(
        self, families: Sequence[Family], counts: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray, Whitening, np.ndarray, np.ndarray]:
        """The parents' places, blocks and whitening; the places of the child's functions, and their coordinates."""
        places, block, gram = self._designs.locate(families)
        whitening, starts = Whitening(gram, self.rows), self._designs.starts
        own = padded([range(starts[child], starts[child] + counts[child]) for child, _ in families])
        return (
            places,
            block,
            whitening,
            own,
            self._designs.gram[own[..., None], places[:, None]] @ whitening.whitener.mT,
        )


def _count(places: np.ndarray) -> np.ndarray:
    return (places > 0).sum(axis=1)[:, None, None, None]


def _by_size(families: Sequence[Family]) -> list[list[int]]:
    ranked = sorted(range(len(families)), key=lambda k: len(families[k][1]))
    return [ranked[start : start + BATCH] for start in range(0, len(ranked), BATCH)]
