"""causal-learn's adjacency search, the first stage of both PC and FCI."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, combinations

import numpy as np
from causallearn.graph.GraphClass import CausalGraph
from causallearn.utils.cit import CIT_Base
from causallearn.utils.FAS import fas

from causallearn_kernels.data.frames import default_names
from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import from_skeleton
from causallearn_kernels.host.graphs import to_general_graph
from causallearn_kernels.host.rebinding import rebind
from causallearn_kernels.search.constraint.cache import TestCache
from causallearn_kernels.search.constraint.conditioning import largest_set
from causallearn_kernels.search.constraint.workers import Given, PairSets, Test


class HostTest(CIT_Base):
    """A plain function in the form that the host's searches call."""

    method = "function"

    def __init__(self, test: Test) -> None:
        self._test = test

    def __call__(self, x: int, y: int, condition_set: Iterable[int] = ()) -> float:
        return self._test(x, y, tuple(condition_set))

    def __deepcopy__(self, memo: dict) -> "HostTest":
        return self  # The host copies its graph, test and all, before orienting it.


class _ShrinkingGraph(CausalGraph):
    """The graph that the host prunes. It starts without the excluded pairs, and a hub offers only small sets."""

    def __init__(self, adjacent: np.ndarray, announce: Callable[[Iterator[PairSets]], None], max_k: int | None) -> None:
        super().__init__(0)
        self.G = to_general_graph(from_skeleton(adjacent), default_names(len(adjacent)))
        self.sepset = np.empty(adjacent.shape, dtype=object)
        self._announce, self._max_k = announce, max_k
        self._set_size = -1

    def max_degree(self) -> int:
        self._set_size += 1  # The host asks once before each size of conditioning set.
        offered = [set(self.neighbors(node).tolist()) for node in range(self.G.num_vars)]
        self._announce(self._planned(offered))
        return max(map(len, offered))

    def neighbors(self, i: int) -> np.ndarray:
        neighbours = super().neighbors(i)
        return neighbours if self._set_size <= largest_set(len(neighbours) - 1, self._max_k) else neighbours[:0]

    def _planned(self, offered: list[set[int]]) -> Iterator[PairSets]:
        """The tests that the host is about to ask for."""
        for x, y in np.argwhere(np.triu(self.G.graph)).tolist():
            pools = [sorted(offered[a] - {b}) for a, b in ((x, y), (y, x)) if b in offered[a]]
            yield x, y, chain.from_iterable(combinations(pool, self._set_size) for pool in pools)


def find_skeleton(
    test: TestCache, alpha: float, knowledge: Knowledge, *, max_k: int | None, stable: bool, every_set: bool = False
) -> np.ndarray:
    """The marks of the skeleton. Unless `every_set` is asked for, a pair's tests end once one separates it."""
    joined = knowledge.joined
    for x, y in np.argwhere(knowledge.required).tolist():
        test(x, y)  # A required edge stays, but is reported with a p-value like any other.
    stop_above = 1.0 if every_set else alpha
    pair_is_settled = False

    def ask(x: int, y: int, given: Given) -> float:
        nonlocal pair_is_settled
        pair_is_settled = joined[x, y] or test.largest[x, y] > stop_above
        # On hearing 0 the host keeps a required edge, and a separated pair is on its list for removal already.
        return 0.0 if pair_is_settled else test(x, y, given)

    def sets_until_settled(neighbours: np.ndarray, size: int) -> Iterator[Given]:
        for given in combinations(neighbours.tolist(), size):
            yield given
            if pair_is_settled:
                return

    def look_ahead(planned: Iterator[PairSets]) -> None:
        test.look_ahead((plan for plan in planned if not joined[plan[:2]]), stop_above)

    graph = _ShrinkingGraph(~(knowledge.excluded | np.eye(len(joined), dtype=bool)), look_ahead, max_k)
    search = rebind(fas, CausalGraph=lambda *_: graph, combinations=sets_until_settled)
    no_rows = np.empty((0, len(joined)))  # The host reads only the width of the data.
    search(no_rows, graph.G.get_nodes(), HostTest(ask), alpha, stable=stable, show_progress=False)
    return graph.G.graph
