"""The best DAGs of a Markov class, for a score that tells its members apart.

The undirected edges of a class fall into components that are directed independently. Each member gives a component
one root; choosing it directs some edges and leaves smaller components (He, Jia and Yu, 2015).
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from math import inf
from operator import or_
from typing import NamedTuple

import numpy as np

from causallearn_kernels.graph.marks import directed, undirected
from causallearn_kernels.search.families import TIE, Families, Family, members, parent_sets, to_dag

# A clique of k nodes has k 2^(k-1) families. A component is skipped if it has more families than a clique of 12,
# or if scoring them takes more than about a minute.
MAX_FAMILIES = 25_000
MAX_EFFORT = 2e8

Component = tuple[int, int]  # its nodes, and the parents that they share outside it
Arc = tuple[int, int]


class Rooting(NamedTuple):
    settled: list[Family]
    arcs: list[Arc]
    components: list[Component]


class Total(NamedTuple):
    cost: float
    misfit: float


IMPOSSIBLE = Total(inf, inf)


class Best(NamedTuple):
    """The cheapest way to direct a component, and the total of the cheapest that has each arc."""

    total: Total
    families: list[Family]
    with_arc: dict[Arc, Total]


class MarkovClass:
    """The permitted DAGs that the CPDAG `marks` stands for."""

    def __init__(self, families: Families, marks: np.ndarray) -> None:
        self._families = families
        self._parents = parent_sets(directed(marks))
        self._neighbours = parent_sets(undirected(marks))
        self._rootings: dict[Component, list[Rooting]] = {}
        self._solved: dict[Component, Best] = {}
        lines = {node: nodes for node, nodes in enumerate(self._neighbours) if nodes}
        needs = {whole: self._needs(whole) for whole in _components(lines, self._parents)}
        self._components = [whole for whole, needed in needs.items() if needed]
        families.evaluate(family for needed in needs.values() for family in needed)

    def best_dag(self, member: np.ndarray) -> np.ndarray:
        """The cheapest DAG of the class. Ties and skipped components are as in `member`."""
        parents = parent_sets(member)
        for component in self._components:
            best = self._solve(component)
            if best.total.cost < self._total([(v, parents[v]) for v in members(component[0])]).cost - TIE:
                for child, nodes in best.families:
                    parents[child] = nodes
        return to_dag(parents)

    def reversals(self, member: np.ndarray) -> dict[Arc, Total]:
        """For each undirected edge, as an arc of `member`: by how much the best DAG that reverses it is worse."""
        parents, found = parent_sets(member), {}
        for component in self._components:
            own = self._total([(node, parents[node]) for node in members(component[0])])
            for (i, j), total in self._solve(component).with_arc.items():
                if member[j, i]:
                    found[j, i] = Total(total.cost - own.cost, total.misfit - own.misfit)
        return found

    def _needs(self, whole: Component) -> set[Family]:
        """The families of all ways to direct a component, or none if they are too many."""
        needed: set[Family] = set()
        waiting = [whole]
        while waiting and len(needed) <= MAX_FAMILIES:
            if (component := waiting.pop()) not in self._rootings:
                self._rootings[component] = [self._root(component, root) for root in members(component[0])]
                for rooting in self._rootings[component]:
                    needed.update(rooting.settled)
                    waiting += rooting.components
        return set() if waiting or self._families.effort(needed) > MAX_EFFORT else needed

    def _root(self, component: Component, root: int) -> Rooting:
        """Direct the edges away from `root`, then every edge that would otherwise make a new collider."""
        nodes, outside = component
        lines = {node: self._neighbours[node] & nodes for node in members(nodes)}
        parents = dict.fromkeys(lines, outside)
        arcs, waiting = [], [(root, lines[root])]
        for source, targets in waiting:
            for target in members(targets & lines[source]):
                lines[source] ^= 1 << target
                lines[target] ^= 1 << source
                parents[target] |= 1 << source
                arcs.append((source, target))
                waiting.append((target, ~self._neighbours[source]))
        settled = [(node, parents[node]) for node in lines if not lines[node]]
        return Rooting(settled, arcs, _components({node: near for node, near in lines.items() if near}, parents))

    def _solve(self, component: Component) -> Best:
        if component in self._solved:
            return self._solved[component]
        best, families = IMPOSSIBLE, []
        with_arc: dict[Arc, Total] = {}
        for settled, arcs, components in self._rootings[component]:
            parts = [self._solve(part) for part in components]
            total = Total(*map(sum, zip(self._total(settled), *(part.total for part in parts), strict=True)))
            options = dict.fromkeys(arcs, total)
            for part in parts:
                for arc, (cost, misfit) in part.with_arc.items():
                    changed = Total(total.cost - part.total.cost + cost, total.misfit - part.total.misfit + misfit)
                    options[arc] = changed if total.cost < inf else IMPOSSIBLE
            for arc, option in options.items():
                with_arc[arc] = min(option, with_arc.get(arc, IMPOSSIBLE))
            if total < best:
                best, families = total, settled + [family for part in parts for family in part.families]
        self._solved[component] = Best(best, families, with_arc)
        return self._solved[component]

    def _total(self, chosen: list[Family]) -> Total:
        cost = sum(self._families.cost(*family) for family in chosen)
        return Total(cost, cost - sum(self._families.charge(*family) for family in chosen))


def _components(lines: dict[int, int], parents: Sequence[int] | Mapping[int, int]) -> list[Component]:
    """The connected sets of nodes, given each node's undirected neighbours."""
    found, seen = [], 0
    for start in lines:
        if not seen >> start & 1:
            nodes, frontier = 0, 1 << start
            while frontier:
                nodes |= frontier
                frontier = reduce(or_, (lines[node] for node in members(frontier))) & ~nodes
            found.append((nodes, parents[start]))
            seen |= nodes
    return found
