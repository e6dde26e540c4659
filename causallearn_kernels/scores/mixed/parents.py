"""From the parents of a batch of families to their design: each parent's functions, and the products that matter."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations

import numpy as np

from causallearn_kernels.scores.local import Family
from causallearn_kernels.scores.mixed.design import FLOOR, Design, Functions, Whitening, choose_prior
from causallearn_kernels.scores.mixed.variables import Variable

# The prior variance of a column's k-th curve falls with this power of k.
CURVE_DECAY = 1.5
# One of q products enters if its t² against the additive residuals exceeds log q by this much, and then pays log q.
PRODUCT_MARGIN, MAX_PRODUCTS = 4.0, 16


class Designs:
    """All columns' functions in one array, after a row of zeros that fills spare places."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self._variables, self._rows = variables, variables[0].functions.shape[1]
        self._functions = np.concatenate([np.zeros((1, self._rows), np.float32), *(v.functions for v in variables)])
        self._gram = self._functions @ self._functions.T
        self._trends, self._curves, self._smoothest = [], [], np.zeros((len(variables) + 1, 2), int)
        profile, block = [0.0], [0]
        for k, variable in enumerate(variables):
            start, trends, curves = len(profile), variable.trends, len(variable.functions) - variable.trends
            self._trends.append(list(range(start, start + trends)))
            self._curves.append(list(range(start + trends, start + trends + curves)))
            self._smoothest[k] = start, [*self._curves[k], *self._trends[k][1:], 0][0]
            profile += [1 / trends] * trends + [order**-CURVE_DECAY for order in range(1, curves + 1)]
            block += [2 * k] * trends + [2 * k + 1] * curves
        self._sketched = [own[: len(v.targets) if v.role == "nominal" else 1] for own, v in zip(self._trends, variables, strict=True)]
        self._profile, self._block = np.array(profile), np.array(block)

    def build(self, families: Sequence[Family]) -> Design:
        """The design of families whose children have equally many targets."""
        return self._with_products(families, self._additive(families)[0])

    def gains(self, families: Sequence[Family]) -> np.ndarray:
        """For each family and column, roughly what the column would save as one more parent.

        Its functions are set against the residuals, their size, and their product with the fit.
        """
        additive, places = self._additive(families)
        design, role = self._with_products(families, additive), self._variables[families[0][0]].role
        residuals = design.location.residuals
        if role == "continuous":
            first = residuals[:, :1]
            more = np.concatenate([np.abs(first), first * (design.targets[:, :1] - first)], 1)
            residuals = np.concatenate([residuals, more - more.mean(axis=2, keepdims=True)], 1)
        sums = (residuals.reshape(-1, self._rows) @ self._functions.T).reshape(*residuals.shape[:2], -1)
        noise = np.vecdot(residuals, residuals)[..., None] / self._rows + 1e-12
        t_squared, information = self._further(additive, places, sums, additive.coordinates(residuals), noise)
        if role == "nominal":
            return self._savings(t_squared.sum(axis=1, keepdims=True), information, residuals.shape[1])
        return self._savings(t_squared, information, 1)

    def sketched_costs(self, families: Sequence[Family]) -> np.ndarray:
        """The cost, beyond that of no parents, of a normal and additive model of the child's first functions."""
        whitening, places, block, own, pooled = self._sketch(families)
        coordinates = self._gram[own[:, :, None], places[:, None]] @ whitening.whitener.mT
        t_squared = (coordinates**2 / whitening.noise(self._rows, coordinates)).sum(axis=1, keepdims=True)
        change = choose_prior(t_squared, whitening.information, block, self._profile[places], pooled).change
        left = np.maximum(1 - np.vecdot(coordinates, coordinates) / self._rows, FLOOR)
        return self._rows * np.log(left).sum(axis=1) + t_squared.sum(axis=(1, 2)) + change.sum(axis=(1, 2))

    def sketched_gains(self, families: Sequence[Family]) -> np.ndarray:
        """As `gains`, for that model."""
        whitening, places, _, own, pooled = self._sketch(families)
        coordinates = self._gram[own[:, :, None], places[:, None]] @ whitening.whitener.mT
        noise = whitening.noise(self._rows, coordinates)
        t_squared, information = self._further(whitening, places, self._gram[own], coordinates, noise)
        return self._savings(t_squared.sum(axis=1, keepdims=True), information, pooled)

    def _sketch(self, families: Sequence[Family]) -> tuple[Whitening, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        places, block, gram = self._places(families)
        own = _padded([self._sketched[child] for child, _ in families])
        return Whitening(gram, self._rows), places, block, own, (own > 0).sum(axis=1)[:, None, None, None]

    def _further(
        self, whitening: Whitening, places: np.ndarray, sums: np.ndarray, coordinates: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The t² and information of every function, were it added alone, from its `sums` of products with targets."""
        shared = whitening.whitener.astype(np.float32) @ self._gram[places]
        information = np.maximum(self._rows - (shared * shared).sum(axis=1), 10 * FLOOR * self._rows)
        return (sums - coordinates.astype(np.float32) @ shared) ** 2 / (information[:, None] * noise), information

    def _savings(self, t_squared: np.ndarray, information: np.ndarray, pooled: np.ndarray | int) -> np.ndarray:
        change = choose_prior(t_squared, information, self._block[None], self._profile[None], pooled).change
        return -np.add.reduceat(change, np.arange(0, change.shape[2], 2), axis=2).min(axis=1)

    def _places(self, families: Sequence[Family]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where the parents' trends and then their curves stand among the functions, their blocks and their inner
        products. The k-th parent has the blocks 2k and 2k + 1."""
        parents = [own for _, own in families]
        places = _padded([[j for part in (self._trends, self._curves) for k in own for j in part[k]] for own in parents])
        owner = (self._block[places, None] // 2 == _padded(parents, -1)[:, None]).argmax(axis=2)
        gram = self._gram.take(places[:, :, None] * len(self._gram) + places[:, None]).astype(float)
        return places, 2 * owner + self._block[places] % 2, gram

    def _additive(self, families: Sequence[Family]) -> tuple[Design, np.ndarray]:
        places, block, gram = self._places(families)
        targets = np.array([self._variables[child].targets for child, _ in families], np.float32)
        return Design(Functions(self._functions[places], block, self._profile[places]), gram, targets), places

    def _with_products(self, families: Sequence[Family], design: Design) -> Design:
        """Two parents may act through the product of their fitted effects (Tukey, 1949) or first functions."""
        parents = _padded([own for _, own in families], -1)
        if (count := parents.shape[1]) < 2:
            return design
        values, block, _ = design.functions
        effects = (2 * design.location.weights[:, :1] * (block[:, None] // 2 == np.arange(count)[:, None])) @ values
        factors = np.concatenate([effects, self._functions[self._smoothest[parents].mT.reshape(len(parents), -1)]], 1)
        first, second = _pairs(count)

        # Sums of products come from small matrices, so only the chosen products are ever formed.
        nominal = self._variables[families[0][0]].role == "nominal"
        residuals, squares = design.location.residuals[:, : 3 if nominal else 1], factors * factors
        sums = ((factors[:, None, : 2 * count] * residuals[:, :, None]) @ factors[:, None].mT)[:, :, first, second]
        scatter = (squares[:, : 2 * count] @ squares.mT)[:, first, second]
        t_squared = sums**2 / (np.vecdot(residuals, residuals)[..., None] / self._rows * scatter[:, None] + 1e-9)
        evidence = t_squared.sum(axis=1) - 2 * (residuals.shape[1] - 1)
        price = np.log(np.maximum((scatter > 0).sum(axis=1, keepdims=True), 1))
        passes = evidence > price + PRODUCT_MARGIN
        if not (most := min(MAX_PRODUCTS, passes.sum(axis=1).max())):
            return design
        family, chosen = np.arange(len(parents))[:, None], np.argsort(-evidence, axis=1, kind="stable")[:, :most]
        products = factors[family, first[chosen]] * factors[family, second[chosen]] * passes[family, chosen, None]
        products -= products.mean(axis=2, keepdims=True)
        block = np.broadcast_to(2 * count + np.arange(most), chosen.shape)
        return design.extended(Functions(products, block, np.ones(chosen.shape)), price[:, 0])


@cache
def _pairs(count: int) -> np.ndarray:
    """The factors of each product, among the parents' effects, then their trends, then their first curves."""
    within = [(a + offset, b + offset) for a, b in combinations(range(count), 2) for offset in (0, count)]
    return np.transpose([*within, *((a + count, b + 2 * count) for a, b in permutations(range(count), 2))])


def _padded(lists: Sequence[Sequence[int]], spare: int = 0) -> np.ndarray:
    width = max(1, *map(len, lists))
    return np.array([[*own, *[spare] * (width - len(own))] for own in lists])
