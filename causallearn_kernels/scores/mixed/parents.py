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
        self.variables, self.rows = variables, variables[0].functions.shape[1]
        self._functions = np.concatenate([np.zeros((1, self.rows), np.float32), *(v.functions for v in variables)])
        self.gram = self._functions @ self._functions.T
        self.starts: list[int] = []
        self._trends, self._curves, self._smoothest = [], [], np.zeros((len(variables) + 1, 2), int)
        profile, block = [0.0], [0]
        for k, variable in enumerate(variables):
            start, trends, curves = len(profile), variable.trends, len(variable.functions) - variable.trends
            self.starts.append(start)
            self._trends.append(range(start, start + trends))
            self._curves.append(range(start + trends, start + trends + curves))
            self._smoothest[k] = start, [*self._curves[k], *self._trends[k][1:], 0][0]
            profile += [1 / trends] * trends + [order**-CURVE_DECAY for order in range(1, curves + 1)]
            block += [2 * k] * trends + [2 * k + 1] * curves
        self.profile, self._block = np.array(profile), np.array(block)

    def build(self, families: Sequence[Family], children: Sequence[Variable]) -> Design:
        """The design of families whose `children` have one role and equally many targets."""
        return self._with_products(families, self._additive(families, children)[0], children[0].role == "nominal")

    def gains(self, families: Sequence[Family]) -> np.ndarray:
        """For each such family and each column, roughly what the column would save as one more parent.

        Its functions are set against the residuals, their size, and their products with the fit and each parent.
        """
        children = [self.variables[child] for child, _ in families]
        (additive, places), nominal = self._additive(families, children), children[0].role == "nominal"
        residuals = self._with_products(families, additive, nominal).location.residuals
        if children[0].role == "continuous":
            first, trends = residuals[:, :1], self._smoothest[padded([own for _, own in families], -1), 0]
            factors = np.concatenate([np.sign(first), additive.targets[:, :1] - first, self._functions[trends]], 1)
            more = first * factors
            residuals = np.concatenate([residuals, more - more.mean(axis=2, keepdims=True)], 1)
        sums = (residuals.reshape(-1, self.rows) @ self._functions.T).reshape(*residuals.shape[:2], -1)
        noise = np.vecdot(residuals, residuals)[..., None] / self.rows + 1e-12
        pooled = residuals.shape[1] if nominal else None
        return self.savings(additive, places, sums, additive.coordinates(residuals), noise, pooled)

    def savings(
        self,
        whitening: Whitening,
        places: np.ndarray,
        sums: np.ndarray,
        coordinates: np.ndarray,
        noise: np.ndarray,
        pooled: np.ndarray | int | None,
    ) -> np.ndarray:
        """What each column would save beside the functions at `places`, on the `pooled` targets or else the best.

        `sums` are the targets' products with all functions. Each function is taken as if it were added alone.
        """
        shared = whitening.whitener.astype(np.float32) @ self.gram[places]
        information = np.maximum(self.rows - (shared * shared).sum(axis=1), 10 * FLOOR * self.rows)
        t_squared = (sums - coordinates.astype(np.float32) @ shared) ** 2 / (information[:, None] * noise)
        if pooled is not None:
            t_squared = t_squared.sum(axis=1, keepdims=True)
        prior = choose_prior(
            t_squared, information, self._block[None], self.profile[None], 1 if pooled is None else pooled
        )
        return -np.add.reduceat(prior.change, np.arange(0, prior.change.shape[2], 2), axis=2).min(axis=1)

    def locate(self, families: Sequence[Family]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The places of the parents' trends and then of their curves, their blocks, and their inner products.

        The k-th parent has the blocks 2k and 2k + 1.
        """
        parents = [own for _, own in families]
        places = padded([[j for part in (self._trends, self._curves) for k in own for j in part[k]] for own in parents])
        owner = (self._block[places, None] // 2 == padded(parents, -1)[:, None]).argmax(axis=2)
        gram = self.gram.take(places[:, :, None] * len(self.gram) + places[:, None]).astype(float)
        return places, 2 * owner + self._block[places] % 2, gram

    def _additive(self, families: Sequence[Family], children: Sequence[Variable]) -> tuple[Design, np.ndarray]:
        places, block, gram = self.locate(families)
        targets = np.array([child.targets for child in children], np.float32)
        functions = Functions(self._functions[places], block, self.profile[places], (block % 2 == 0) & (places > 0))
        return Design(functions, gram, targets), places

    def _with_products(self, families: Sequence[Family], design: Design, nominal: bool) -> Design:
        """Two parents may act through the product of their fitted effects (Tukey, 1949) or first functions."""
        parents = padded([own for _, own in families], -1)
        if (count := parents.shape[1]) < 2:
            return design
        values, block, *_ = design.functions
        effects = (design.location.weights[:, :1] * (block[:, None] // 2 == np.arange(count)[:, None])) @ values
        factors = np.concatenate([effects, self._functions[self._smoothest[parents].mT.reshape(len(parents), -1)]], 1)
        first, second = _pairs(count)

        # Sums of products come from small matrices, so only the chosen products are ever formed.
        residuals, squares = design.location.residuals[:, : 3 if nominal else 1], factors * factors
        sums = ((factors[:, None, : 2 * count] * residuals[:, :, None]) @ factors[:, None].mT)[:, :, first, second]
        scatter = (squares[:, : 2 * count] @ squares.mT)[:, first, second]
        t_squared = sums**2 / (np.vecdot(residuals, residuals)[..., None] / self.rows * scatter[:, None] + 1e-20)
        evidence = t_squared.sum(axis=1) - 2 * (residuals.shape[1] - 1)
        price = np.log(np.maximum((scatter > 0).sum(axis=1, keepdims=True), 1))
        passes = evidence > price + PRODUCT_MARGIN
        if not (most := min(MAX_PRODUCTS, passes.sum(axis=1).max())):
            return design
        family, chosen = np.arange(len(parents))[:, None], np.argsort(-evidence, axis=1, kind="stable")[:, :most]
        products = factors[family, first[chosen]] * factors[family, second[chosen]] * passes[family, chosen, None]
        products -= products.mean(axis=2, keepdims=True)
        products /= np.sqrt(np.vecdot(products, products) / self.rows + 1e-20)[..., None]
        block = np.broadcast_to(2 * count + np.arange(most), chosen.shape)
        return design.extended(
            Functions(products, block, np.ones(chosen.shape), np.zeros(chosen.shape, bool)), price[:, 0]
        )


@cache
def _pairs(count: int) -> np.ndarray:
    """The factors of each product, among the parents' effects, then their trends, then their first curves."""
    within = [(a + offset, b + offset) for a, b in combinations(range(count), 2) for offset in (0, count)]
    return np.transpose([*within, *((a + count, b + 2 * count) for a, b in permutations(range(count), 2))])


def padded(lists: Sequence[Sequence[int]], spare: int = 0) -> np.ndarray:
    width = max(1, *map(len, lists))
    return np.array([[*own, *[spare] * (width - len(own))] for own in lists])
