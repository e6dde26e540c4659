"""Improving an order of the nodes, in which each takes its cheapest scored parent set among those before it."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from math import inf
from random import Random

import numpy as np

from causallearn_kernels.graph.marks import ancestors
from causallearn_kernels.search.score.families import TIE, Families, Family, members, parent_sets, to_dag

NO_CHOICE = (inf, 0)

Trial = tuple[float, list[Family]]  # by how much a DAG costs more than the one before, and the families it brings


class Menu(dict[int, tuple[float, int]]):
    """One child's cheapest contender, as (cost, parents), by the set of its candidates that are available."""

    def __init__(self, contenders: list[tuple[float, int]]) -> None:
        self._contenders = [*contenders, NO_CHOICE]
        self._needing: dict[int, int] = {}  # by a candidate's bit, the ranks of the contenders that hold it, as a set
        for rank, (_, parents) in enumerate(contenders):
            for parent in members(parents):
                self._needing[1 << parent] = self._needing.get(1 << parent, 0) | 1 << rank
        self.candidates = sum(self._needing)

    def __missing__(self, available: int) -> tuple[float, int]:
        ruled_out = 0
        for bit, ranks in self._needing.items():
            if not bit & available:
                ruled_out |= ranks
        self[available] = entry = self._contenders[(ruled_out ^ ruled_out + 1).bit_length() - 1]
        return entry


class Order:
    """An order and the best DAG along it. It scores nothing, so moves are cheap."""

    def __init__(self, families: Families, dag: np.ndarray) -> None:
        self._families = families
        self._menus = [Menu([])] * families.width
        self._seen = [0] * families.width
        self.nodes: list[int] = np.argsort(ancestors(dag).sum(axis=0), kind="stable").tolist()
        self._position = [0] * families.width
        self._before, self.chosen = [0] * families.width, [NO_CHOICE] * families.width
        self.places_tried = 0
        self._pinned = 0  # two nodes that may not pass each other
        self.refresh()

    @property
    def cost(self) -> float:
        return sum(cost for cost, _ in self.chosen)

    @property
    def parents(self) -> list[int]:
        return [parents for _, parents in self.chosen]

    def improve(self) -> bool:
        """Move nodes while that helps, among all families scored so far. Says whether it did."""
        cost = self.cost
        self.refresh()
        self.descend(self.nodes)
        return self.cost < cost - TIE

    def refresh(self) -> None:
        """Take in the families that were scored since the last time."""
        for child, scored in enumerate(self._families.scored):
            if len(scored) > self._seen[child]:
                self._menus[child], self._seen[child] = Menu(self._families.contenders(child)), len(scored)
        linked = to_dag([menu.candidates for menu in self._menus])
        self._related = [members(nodes) for nodes in parent_sets(linked | linked.T)]
        self._renumber(0, len(self.nodes) - 1, 0)
        self.chosen = [menu[before & menu.candidates] for menu, before in zip(self._menus, self._before, strict=True)]

    def descend(self, unsettled: Iterable[int]) -> None:
        """Move one node at a time to its best place, until no move of an unsettled node helps."""
        waiting = dict.fromkeys(unsettled)
        while waiting:
            node = next(iter(waiting))
            change, place = min((move[:2] for move in self._moves(node)), default=(0.0, 0))
            if change < -TIE:
                waiting.update(dict.fromkeys(self._move(node, place)))
            waiting.pop(node)

    def shake(self, node: int, size: int, random: Random) -> Trial:
        """Scramble `size` nodes around `node` and descend. The result stays if it is no worse."""
        saved = self._state()
        cost, cluster = self.cost, [node]
        for _ in range(size - 1):
            if near := self._adjacent(random.choice(cluster)):
                cluster.append(random.choice(near))
        disturbed = []
        for moved in cluster:
            if moves := list(self._moves(moved)):
                disturbed += self._move(moved, random.choice(moves)[1])
        random.shuffle(disturbed)
        self.descend(disturbed)
        reached = self.cost - cost, self._changes(saved[3])
        if self.cost > cost:
            self.nodes, self._position, self._before, self.chosen = saved
        return reached

    def neighbours(self) -> Iterator[Trial]:
        """The DAGs that are one move away."""
        for node in self.nodes:
            for change, _, own, passed in self._moves(node):
                yield change, [(node, own), passed]

    def swapped(self, source: int, target: int) -> list[list[Family]]:
        """Good DAGs nearby in which `target` precedes `source`, each by the families in which it differs.

        Either the target moves up with its ancestors, or the source moves down with its descendants. If that gives a
        better DAG, it stays.
        """
        if not self.chosen[target][1] >> source & 1:
            return []
        saved, cost, found = self._state(), self.cost, []
        between = self.nodes[self._position[source] + 1 : self._position[target]]
        up, down, above, below = [target], [source], self.chosen[target][1], 1 << source
        for late, early in zip(between[::-1], between, strict=True):
            if above >> late & 1:
                up, above = [late, *up], above | self.chosen[late][1]
            if self.chosen[early][1] & below:
                down, below = [early, *down], below | 1 << early
        self._pinned = 1 << source | 1 << target
        for moving, anchor in ((up, source), (down, target))[: 1 + bool(between)]:
            self.nodes, self._position, self._before, self.chosen = map(list, saved)
            disturbed = [child for node in moving for child in self._move(node, self._position[anchor])]
            if self.cost < inf:
                self.descend(disturbed)
                found.append(self._changes(saved[3]))
            if self.cost < cost - TIE:
                break
        else:
            self.nodes, self._position, self._before, self.chosen = saved
        self._pinned = 0
        return found

    def _state(self) -> tuple[list, ...]:
        return self.nodes[:], self._position[:], self._before[:], self.chosen[:]

    def _changes(self, earlier: list[tuple[float, int]]) -> list[Family]:
        return [(v, new[1]) for v, new in enumerate(self.chosen) if new is not earlier[v] and new != earlier[v]]

    def _adjacent(self, node: int) -> list[int]:
        return [v for v in self._related[node] if self.chosen[v][1] >> node & 1 or self.chosen[node][1] >> v & 1]

    def _moves(self, node: int) -> Iterator[tuple[float, int, int, Family]]:
        """Each place just past a related node: the change in cost, the place, and the new parents of the two."""
        position, before, chosen, menus = self._position, self._before, self.chosen, self._menus
        menu, bit, here = menus[node], 1 << node, position[node]
        related = sorted(self._related[node], key=position.__getitem__)
        self.places_tried += len(related)
        split = bisect(related, here, key=position.__getitem__)
        for side in (related[split:], related[:split][::-1]):
            available, others = before[node], -chosen[node][0]
            for passed in side:
                available ^= 1 << passed
                theirs = menus[passed]
                cost, parents = theirs[(before[passed] ^ bit) & theirs.candidates]
                own_cost, own = menu[available & menu.candidates]
                others += cost - chosen[passed][0]
                if others + own_cost == inf or bit | 1 << passed == self._pinned:  # Infinite: a required edge turned.
                    break
                yield others + own_cost, position[passed], own, (passed, parents)

    def _move(self, node: int, place: int) -> list[int]:
        """Move a node, and return the nodes whose best place may have changed."""
        first, last = sorted((self._position[node], place))
        before = self._before[self.nodes[first]]
        self.nodes.insert(place, self.nodes.pop(self._position[node]))
        self._renumber(first, last, before)
        disturbed = [node]
        for child in (node, *self._related[node]):
            menu = self._menus[child]
            old, new = self.chosen[child], menu[self._before[child] & menu.candidates]
            if new is not old:
                self.chosen[child] = new
                disturbed += (child, *members(old[1] | new[1]))
        return disturbed

    def _renumber(self, first: int, last: int, before: int) -> None:
        for place in range(first, last + 1):
            node = self.nodes[place]
            self._position[node], self._before[node] = place, before
            before |= 1 << node
