"""Running independence tests on several cores, ahead of the search that will ask for them."""

import warnings
from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from contextlib import closing
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from causallearn_kernels.data.threads import one_blas_thread

Pair = tuple[int, int]
Given = tuple[int, ...]
Test = Callable[[int, int, Given], float]
Plan = Mapping[Pair, Iterable[Collection[int]]]  # For each pair x < y, the sets to try in turn.
Questions = list[tuple[int, int, list[Given]]]
Answers = dict[tuple[int, int, Given], float]

# Fewer tests than this take less time than starting the workers.
MIN_TESTS = 1000
# More batches balance the load better, but each starts with empty caches.
BATCHES_PER_WORKER = 3


def count_workers(n_jobs: int | None) -> int:
    """The processes that `n_jobs` stands for here. Threads will not do, since a test's caches have no locks."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of workers, or -1 for one per core, not {n_jobs!r}.")
    with parallel_config(backend="loky"):
        return effective_n_jobs(n_jobs)


def run_ahead(test: Test, listed: Questions, stop_above: float, workers: int) -> Generator[Answers, None, None]:
    """The p-values, batch by batch, or nothing if they are few. A pair's tests end at one above `stop_above`."""
    load = np.cumsum([0, *(len(sets) for *_, sets in listed)])
    if load[-1] < MIN_TESTS:
        return
    cuts = np.searchsorted(load, np.linspace(0, load[-1], workers * BATCHES_PER_WORKER + 1))
    jobs = (delayed(_run_batch)(test, listed[a:b], stop_above) for a, b in pairwise(cuts))
    pending: Any = Parallel(workers, backend="loky", return_as="generator")(jobs)
    with closing(pending):  # Closing stops the workers, wherever Ctrl-C lands.
        yield from pending


def _run_batch(test: Test, planned: Questions, stop_above: float) -> Answers:
    answers = {}
    with one_blas_thread(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for x, y, sets in planned:
            for given in sets:
                caught.clear()
                pvalue = float(test(x, y, given))
                if not caught:  # The search repeats a test that warned, where the user sees it.
                    answers[x, y, given] = pvalue
                if pvalue > stop_above:
                    break
    return answers
