"""The OCD score of a child and its parents: deviance plus a penalty for each parameter."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import Literal, NamedTuple

import numpy as np

from causallearn_kernels.data.options import check_choice, check_positive
from causallearn_kernels.scores.local import Family, LocalScore
from causallearn_kernels.scores.newton import FAR
from causallearn_kernels.scores.ordinal.bundles import bundle
from causallearn_kernels.scores.ordinal.cells import Cells, Counter, blocks
from causallearn_kernels.scores.ordinal.fit import marginal_cutpoints, maximise, multinomial_log_likelihood
from causallearn_kernels.scores.ordinal.likelihood import log_probabilities
from causallearn_kernels.scores.ordinal.links import LINKS, Link
from causallearn_kernels.scores.ordinal.screening import Screen

# What a fit leaves of the deviance is about this much for separated data, and a thousandth of it otherwise.
TOLERANCE = 2e-3
# A fit whose parameters the user will read runs to this tolerance.
FINE_TOLERANCE = 1e-8
# A candidate parent is fitted if this multiple of its score statistic would pay its penalty. The drop in deviance is
# close to the statistic itself, and nears twice that only for levels that separate the child.
SCREEN_MARGIN = 2.0
# Fitting a model costs as much as this many more cells would, and screening as this many more rows.
FIT_OVERHEAD = 40
SCREEN_OVERHEAD = 1000
# Screening goes row by row, so on a tall table it costs as much as several fits to the counts.
FEWEST_TO_SCREEN = 4

Criterion = Literal["bic", "aic"]


class Estimate(NamedTuple):
    log_likelihood: float
    cutpoints: np.ndarray
    effects: list[np.ndarray]  # by parent, one for each level; the first is zero


class OrdinalScore(LocalScore):
    """A local score of `codes`, which has one row per variable and uses every level from 0 to its highest.

    A family costs its deviance plus the `penalties` of its members: a parameter for each level but the first.
    """

    def __init__(self, codes: np.ndarray, link: str = "probit", criterion: str = "bic", penalty: float = 1.0) -> None:
        prices = {"bic": np.log(codes.shape[1]), "aic": 2.0}
        price = prices[check_choice("criterion", criterion, prices)] * check_positive("penalty", penalty)
        self.counter = Counter(codes)
        self._link = check_choice("link", link, LINKS)
        self.penalties = price * (np.array(self.counter.sizes[:-1]) - 1.0)
        self.rows, self._penalties = codes.shape[1], self.penalties.tolist()
        # Only a concave fit is sure to find the maximum, which a further parent cannot lower.
        self.nested = self.link.concave
        self._margins = [np.bincount(column) for column in self.counter.codes[:-1]]
        self._root_deviances = [-2 * float(multinomial_log_likelihood(counts)) for counts in self._margins]
        self._fitted: dict[Family, tuple[tuple[int, ...], np.ndarray]] = {}

    @property
    def link(self) -> Link:
        return LINKS[self._link]  # By name, since its functions do not pickle.

    def costs(self, families: Sequence[Family]) -> np.ndarray:
        return self.deviances(families) + [self.penalty(family) for family in families]

    def penalty(self, family: Family) -> float:
        return self._penalties[family[0]] + sum(map(self._penalties.__getitem__, family[1]))

    def deviances(self, families: Sequence[Family]) -> np.ndarray:
        """The deviance, -2 log-likelihood, of each family."""
        deviances = np.array([self._root_deviances[child] for child, _ in families])
        models = {k: model for k, family in enumerate(families) if (model := self._model(family))[1]}
        deviances[list(models)] = -2 * self._fit(list(models.values()), TOLERANCE)
        return deviances

    def effort(self, family: Family) -> float:
        shape = self.counter.shape(family)
        cells = min(prod(shape), self.counter.rows)
        return FIT_OVERHEAD + cells * (1 + len(shape) ** 2 / 50) + self.counter.rows / 100 + sum(shape) ** 3 / 2000

    def promising(self, families: Sequence[Family], candidates: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        kept = list(candidates)
        chosen = [k for k, family in enumerate(families) if self._worth_screening(family, candidates[k])]
        models = [self._model(families[k]) for k in chosen]
        for batch in self.counter.batches(models, collapsed=False):
            statistics = self._screen.statistics(*self._by_row([models[k] for k in batch]))
            for k, hopeless in zip(batch, (SCREEN_MARGIN * statistics < self.penalties).tolist(), strict=True):
                parents = families[chosen[k]][1]
                kept[chosen[k]] = [node for node in candidates[chosen[k]] if node in parents or not hopeless[node]]
        return kept

    def estimate(self, family: Family) -> Estimate:
        """The fitted model of one family."""
        model = self._model(family)
        height = self._fit([model], FINE_TOLERANCE)[0] if model[1] else -self._root_deviances[family[0]] / 2
        cutpoints, *effects = self._blocks(model)
        by_parent = dict(zip(model[1], effects, strict=True))
        return Estimate(float(height), cutpoints, [np.append(0.0, by_parent.get(k, [])) for k in family[1]])

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self.counter, self.link)

    def _model(self, family: Family) -> Family:
        """The family without parents that cannot matter, and those with most levels first, so that shapes agree."""
        child, parents = family
        sizes = self.counter.sizes
        varying = [parent for parent in sorted(parents) if sizes[parent] > 1 < sizes[child]]
        return child, tuple(sorted(varying, key=sizes.__getitem__, reverse=True))

    def _fit(self, models: Sequence[Family], tolerance: float) -> np.ndarray:
        heights = np.empty(len(models))
        for batch in self.counter.batches(models):
            cells = self.counter.cells([models[k] for k in batch])
            heights[batch], points, _ = maximise(bundle(cells), self.link, tolerance)
            self._fitted.update((models[k], (cells.shape, point)) for k, point in zip(batch, points, strict=True))
        return np.minimum(heights, 0)

    def _blocks(self, model: Family) -> list[np.ndarray]:
        """The cutpoints of a fitted model, then each parent's effects."""
        if not model[1]:
            return [marginal_cutpoints(self._margins[model[0]][None], self.link)[0]]
        shape, point = self._fitted[model]
        return [point[block][: size - 1] for block, size in zip(blocks(shape), self.counter.shape(model), strict=False)]

    def row_deviances(self, families: Sequence[Family]) -> np.ndarray:
        return np.array([self._row_deviances(family) for family in families], np.float32)

    def _row_deviances(self, family: Family) -> np.ndarray:
        model = self._model(family)
        cutpoints, *effects = self._blocks(model)
        eta, pattern = np.zeros(1), np.zeros(self.counter.rows, np.intp)
        for parent, effect in zip(model[1], effects, strict=True):
            eta = np.add.outer(eta, np.append(0, effect)).ravel()
            pattern = pattern * (len(effect) + 1) + self.counter.codes[parent]
            if len(eta) > len(pattern):
                eta, pattern = eta[pattern], np.arange(len(pattern))
        return -2 * log_probabilities(self.link, cutpoints, eta)[pattern, self.counter.codes[model[0]]]

    def _by_row(self, models: Sequence[Family]) -> tuple[Cells, np.ndarray]:
        """Fitted models as a batch with one cell per row, and their parameters."""
        spare = (self.counter.width,)  # The constant variable stands in as the parent of a root.
        cells = self.counter.cells([(child, parents or spare) for child, parents in models], collapsed=False)
        layout = blocks(cells.shape)
        parameters = np.zeros((len(models), layout[-1].stop))
        parameters[:, layout[0]] = FAR
        for row, model in zip(parameters, models, strict=True):
            for block, values in zip(layout, self._blocks(model), strict=False):
                row[block][: len(values)] = values
        return cells, parameters

    def _worth_screening(self, family: Family, candidates: Sequence[int]) -> bool:
        candidates = [node for node in candidates if node not in family[1]]
        if len(candidates) < FEWEST_TO_SCREEN or self.counter.sizes[family[0]] == 1:
            return False
        fitting = len(candidates) * self.effort((family[0], (*family[1], candidates[0])))
        return fitting > self.counter.rows + 2 * self.effort(family) + SCREEN_OVERHEAD
