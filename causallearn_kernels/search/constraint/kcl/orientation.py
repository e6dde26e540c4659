"""KCL-2 to KCL-4: from votes to arrowheads."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from causallearn_kernels.graph.knowledge import Knowledge
from causallearn_kernels.graph.marks import (
    ARROW,
    arrowheads,
    directed,
    from_skeleton,
    undirected,
    unshielded_triples,
)
from causallearn_kernels.graph.orientation import apply_knowledge, meek, orient
from causallearn_kernels.search.constraint.colliders import orient_colliders
from causallearn_kernels.search.constraint.kcl.votes import SURE, Measure, Vote, plain_votes, shielded_triples
from causallearn_kernels.search.constraint.skeleton import pairs

# For each edge, given as x, y and the parents of both: 1 for x --> y, -1 for y --> x, and 0 for no vote.
NoiseVotes = Callable[[Sequence[tuple[int, int, tuple[int, ...]]]], list[int]]


class Orientation:
    """A graph on its way to being oriented, with the votes for each arrowhead and the step that oriented each edge."""

    def __init__(self, adjacent: np.ndarray, knowledge: Knowledge, untested: np.ndarray) -> None:
        self.marks = from_skeleton(adjacent)
        self.votes = np.zeros(adjacent.shape, dtype=int)  # [i, j] counts votes for an arrowhead at j
        self.steps = np.full(adjacent.shape, "none", dtype=object)
        self._knowledge, self._untested = knowledge, untested
        self._record("knowledge", apply_knowledge(self.marks, knowledge))

    @property
    def _barred(self) -> np.ndarray:
        """The arrows that are forbidden, or that have fewer votes than their reverse."""
        return self._knowledge.forbidden | (self.votes < self.votes.T)

    def by_arrowheads(self, step: str, heads: np.ndarray) -> None:
        """Put an arrowhead at j wherever `heads[i, j]` and the edge is undirected. Two of them make `<->`."""
        allowed = heads & undirected(self.marks) & ~self._knowledge.forbidden
        self._record(step, np.where(allowed.T, ARROW, self.marks))

    def by_plain_votes(self, measure: Measure) -> None:
        """KCL-2 as published: every vote of an unshielded triple makes an arrowhead."""
        unknown = self._knowledge.excluded | self._untested
        votes = plain_votes(measure, [t for t in unshielded_triples(self.marks) if not unknown[t[::2]]], len(unknown))
        self.votes += votes
        self.by_arrowheads("unshielded vote", votes > 0)

    def by_colliders(self, votes: list[Vote]) -> None:
        """KCL-2, heaviest vote first. A vote that contradicts the arrows so far is not followed, except that a
        sure one still orients its other edge."""
        for vote in votes:
            for arc in vote.arcs:
                self.votes[arc] += 1
        heads = arrowheads(self.marks)
        bidirected, whole, halves = heads & heads.T, [], []
        for vote in votes:
            # An edge that is `<->` has its arrowhead, and must not count as a step on a directed path.
            if ends := [end for end, middle in vote.arcs if not bidirected[end, middle]]:
                whole.append(vote.triple._replace(x=ends[0], y=ends[-1]))
                halves += [vote.triple._replace(x=end, y=end) for end in ends if vote.weight >= SURE]
        self._record("unshielded vote", orient_colliders(self.marks, whole + halves, self._barred))

    def by_noise(self, noise_votes: NoiseVotes) -> None:
        """Orient the edges for which a model of the noise fits in one direction only."""
        arcs = directed(self.marks)
        # Parents of both ends would confound the pair. Other parents merely add to the noise.
        edges = [
            (x, y, tuple(np.flatnonzero(arcs[:, x] & arcs[:, y]).tolist())) for x, y in pairs(undirected(self.marks))
        ]
        proposed = np.zeros(self.marks.shape, dtype=bool)
        for (x, y, _), vote in zip(edges, noise_votes(edges), strict=True):
            proposed[x, y], proposed[y, x] = vote > 0, vote < 0
        self.votes += proposed
        self._record("noise vote", orient(self.marks, proposed & ~self._barred))

    def by_meek(self, unsure: Iterable[Vote] = ()) -> None:
        """KCL-3. The triples of `unsure` votes are not taken for non-colliders."""
        ends = self._untested.copy()
        for (x, _, y, *_), _ in unsure:
            ends[x, y] = ends[y, x] = True
        self._record("Meek", meek(self.marks, self._knowledge, unsure=ends, barred=self._barred))

    def by_shielded_votes(self, measure: Measure, acyclic: bool) -> None:
        """KCL-4, for the edges that are still undirected."""
        votes = plain_votes(measure, shielded_triples(self.marks), len(self.marks)) * undirected(self.marks)
        self.votes += votes
        voted = votes > 0
        if acyclic:
            self._record("shielded vote", orient(self.marks, voted & ~self._barred))
        else:
            self.by_arrowheads("shielded vote", voted)

    def _record(self, step: str, marks: np.ndarray) -> None:
        changed = marks != self.marks
        self.steps[changed | changed.T] = step
        self.marks = marks
