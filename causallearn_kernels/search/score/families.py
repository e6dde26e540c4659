"""What the DAG searches know of the data: the cost of a child with a set of parents, which is called a family.

Sets of nodes are integers, with bit k standing for node k.
"""

from collections.abc import Callable, Iterable, Sequence
from math import inf

import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.scores.local import LocalScore

# Costs closer than this are tied, so that rounding does not move an edge.
TIE = 1e-6
# Families handed to the score between two reports of progress.
REPORT_EVERY = 2000

Family = tuple[int, int]  # a child and the set of its parents


def members(nodes: int) -> tuple[int, ...]:
    found = []
    while nodes:
        lowest = nodes & -nodes
        found.append(lowest.bit_length() - 1)
        nodes ^= lowest
    return tuple(found)


def parent_sets(dag: np.ndarray) -> list[int]:
    """Each node's parents in a boolean matrix of directed edges."""
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(dag.T, axis=1, bitorder="little")]


def to_dag(parents: Sequence[int]) -> np.ndarray:
    dag = np.zeros((len(parents), len(parents)), dtype=bool)
    for child, nodes in enumerate(parents):
        dag[members(nodes), child] = True
    return dag


class Families:
    """The families that the constraints permit, and the costs of those scored so far.

    Scores are quicker in bulk, so a search asks for all that it needs with `evaluate` or `explore`, then reads `cost`.
    """

    def __init__(
        self, score: LocalScore, knowledge: Knowledge, max_parents: int, report: Callable[[int], object] = int
    ) -> None:
        self.score, self.max_parents, self.report = score, max_parents, report
        self.width = len(knowledge.required)
        self.required = parent_sets(knowledge.required)
        self.allowed = parent_sets(~(knowledge.forbidden | np.eye(self.width, dtype=bool)))
        self.scored: list[dict[int, float]] = [{} for _ in range(self.width)]
        self.explored: dict[Family, Sequence[int]] = {}  # the nodes that are worth adding or removing
        self.sketch = self if score.sketch is None else Families(score.sketch, knowledge, max_parents, report)
        self.sketch.allowed = self.allowed
        self.spent = 0.0  # the effort so far

    def exclude(self, pairs: Iterable[tuple[int, int]]) -> None:
        """Forbid any edge between these pairs from now on."""
        for i, j in pairs:
            self.allowed[i] &= ~(1 << j)
            self.allowed[j] &= ~(1 << i)

    def permits(self, child: int, parents: int) -> bool:
        required = self.required[child]
        within_cap = parents.bit_count() <= self.max_parents
        return within_cap and parents & required == required and not parents & ~self.allowed[child]

    def cost(self, child: int, parents: int) -> float:
        """The cost of a scored family, and infinity for one that is not permitted."""
        return self.scored[child][parents] if self.permits(child, parents) else inf

    def deviance(self, child: int, parents: int) -> float:
        return self.scored[child][parents] - self.score.penalty((child, members(parents)))

    def rise(self, parents: Sequence[int], changes: Iterable[Family]) -> float:
        """By how much these scored families cost more than the children's `parents`."""
        return sum(self.cost(child, new) - self.cost(child, parents[child]) for child, new in changes)

    def total(self, dag: np.ndarray) -> float:
        families = list(enumerate(parent_sets(dag)))
        self.evaluate(families)
        return sum(self.cost(*family) for family in families)

    def effort(self, families: Iterable[Family]) -> float:
        """What scoring those of the families that are new would take."""
        return sum(self.score.effort((c, members(parents))) for c, parents in families if parents not in self.scored[c])

    def evaluate(self, families: Iterable[Family], *, any_size: bool = False) -> None:
        """Score the permitted families. Those of `any_size` can serve as bounds."""
        new = [f for f in dict.fromkeys(families) if f[1] not in self.scored[f[0]] and (any_size or self.permits(*f))]
        for start in range(0, len(new), REPORT_EVERY):
            part = new[start : start + REPORT_EVERY]
            listed = [(child, members(parents)) for child, parents in part]
            costs = self.score.costs(listed)
            self.spent += sum(map(self.score.effort, listed))
            for (child, parents), cost in zip(part, costs.tolist(), strict=True):
                self.scored[child][parents] = cost
            self.report(len(part))

    def explore(self, families: Iterable[Family]) -> None:
        """Score the families, and each with one promising parent more or less."""
        new = [family for family in dict.fromkeys(families) if family not in self.explored]
        self.evaluate(new)
        candidates = [
            members(
                ~self.required[child] & (self.allowed[child] if parents.bit_count() < self.max_parents else parents)
            )
            for child, parents in new
        ]
        toggles = self.score.promising([(child, members(parents)) for child, parents in new], candidates)
        self.explored.update(zip(new, toggles, strict=True))
        self.evaluate((child, parents ^ 1 << k) for child, parents in new for k in self.explored[child, parents])

    def contenders(self, child: int) -> list[tuple[float, int]]:
        """The scored parent sets that no set with a parent less beats, cheapest first. No other is in a best DAG."""
        scored, required = self.scored[child], self.required[child]
        ceiling = scored.get(required, inf)
        return sorted(
            (cost, parents)
            for parents, cost in scored.items()
            if cost <= ceiling
            and self.permits(child, parents)
            and all(cost < scored.get(parents ^ 1 << k, inf) for k in members(parents ^ required))
        )
