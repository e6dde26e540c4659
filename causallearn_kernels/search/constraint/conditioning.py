"""Which conditioning sets a search tries, so that a node with many neighbours cannot stall it."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from math import comb

# The most sets of one size to try for one pair. This admits every subset of 10 candidates, triples of up to 13, and
# beyond that only pairs. More would cost time, and would remove true edges by chance.
MAX_SETS_PER_SIZE = 300
# Sets of this size are tried however many there are, since a dense graph thins out only through them.
ALWAYS_TRIED_SIZE = 2


def largest_set(candidates: int, max_k: int | None = None) -> int:
    """The size of the largest sets to draw from this many candidates."""
    size = min(ALWAYS_TRIED_SIZE, candidates)
    while size < candidates and comb(candidates, size + 1) <= MAX_SETS_PER_SIZE:
        size += 1
    return size if max_k is None else min(size, max_k)


def subsets(candidates: Sequence[int], max_k: int | None = None) -> Iterator[tuple[int, ...]]:
    """The sets to try, smallest first."""
    sizes = range(largest_set(len(candidates), max_k) + 1)
    return chain.from_iterable(combinations(candidates, size) for size in sizes)
