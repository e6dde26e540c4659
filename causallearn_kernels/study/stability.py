"""How often each edge and direction comes back when a search is repeated on subsamples."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from causallearn_kernels.api.discovery import Discovery, StabilityDiscovery
from causallearn_kernels.api.edge_sets import found_marks, marks_over
from causallearn_kernels.data.options import check_count, check_positive
from causallearn_kernels.data.screening import search_table, untestable_pairs
from causallearn_kernels.data.table import Levels, Table, Types
from causallearn_kernels.graph.marks import ARROW, CIRCLE, NONE, TAIL, ancestors, skeleton
from causallearn_kernels.host.knowledge import read_knowledge
from causallearn_kernels.study.running import is_from, quietly, run_all, with_names


def stability(
    search: Callable[..., Any],
    /,
    data: Any,
    *,
    resamples: int = 100,
    fraction: float = 0.5,
    threshold: float = 0.6,
    node_names: Sequence[Any] | None = None,
    types: Types = None,
    levels: Levels = None,
    show_progress: bool = True,
    n_jobs: int | None = None,
    rng: Any = 0,
    **options: Any,
) -> StabilityDiscovery:
    """Run a search on many subsamples, and keep what most of them agree on.

    Rows are drawn without replacement, since a repeated row looks like dependence to a kernel test. The types, levels
    and bins of the whole table hold in every subsample.

    Parameters
    ----------
    search
        One of ours, such as `discover` or `kcl`, one of causal-learn's, or a function from a DataFrame to a graph.
    data, node_names, types, levels
        As for the search.
    resamples
        The number of subsamples. With 100, a support has a standard error of at most 0.05.
    fraction
        The share of the rows in each subsample.
    threshold
        The share of all subsamples that an edge needs to be kept, and that a direction needs to be shown.
    show_progress
        Show a bar if the run takes long.
    n_jobs
        The number of joblib workers, or -1 for one per core. It never changes the result.
    rng
        A seed or a numpy Generator, for drawing the rows.
    **options
        For the search, such as ``alpha`` or ``background_knowledge``.

    Returns
    -------
    Discovery
        Its ``edges`` have the share of subsamples with the edge (``support``), split into ``forward``, ``backward``,
        ``bidirected`` and ``undirected``. For all pairs, kept or not, ``support.loc[a, b]`` is the share with an edge
        and ``direction.loc[a, b]`` the share in which it points from a to b.

    Examples
    --------
    >>> import causallearn_kernels as ck
    >>> data, _ = ck.simulate("linear", graph=[("rain", "mud"), ("hose", "mud")])
    >>> ck.stability(ck.pc, data, resamples=10).edges[["source", "target", "kind", "support"]]
      source target kind  support
    0   rain    mud  -->      1.0
    1   hose    mud  -->      1.0
    """
    run = quietly(search, **options)
    resamples = check_count("resamples", resamples, 1)
    if check_positive("fraction", fraction) >= 1:
        raise ValueError(f"fraction must be below 1, such as 0.5, or all subsamples are alike; it is {fraction}.")
    if check_positive("threshold", threshold) > 1:
        raise ValueError(f"threshold must be a share of at most 1, such as 0.6, not {threshold}.")
    table = search_table(data, node_names=node_names, types=types, levels=levels)
    run = with_names(run, table.labels)
    knowledge = read_knowledge(run.keywords.get("background_knowledge"), table.names)
    size = max(1, round(fraction * table.rows))

    seeds = np.random.default_rng(rng).integers(2**63, size=resamples)
    jobs = [(run, table, size, seed, knowledge.joined) for seed in seeds]
    with warnings.catch_warnings():  # Under a backend of threads, the jobs' own blocks can end in any order.
        outcomes = run_all(_search_subsample, jobs, "Subsamples", n_jobs=n_jobs, show_progress=show_progress)
    if warned := [messages for *_, messages in outcomes if messages]:
        first = " ".join(warned[0])
        warnings.warn(
            f"The search warned in {len(warned)} of {resamples} subsamples. In the first: {first}", stacklevel=2
        )

    graphs = np.array([marks for marks, *_ in outcomes])
    shares = _shares(graphs)
    # Such a pair lacks an edge for want of data, so no effect may rest on that.
    untested = np.mean([pairs for _, pairs, _ in outcomes], axis=0) > 1 - threshold
    return StabilityDiscovery(
        f"Stability{' of FCI' * (getattr(run.func, '__name__', '') == 'fci')} over {resamples} subsamples",
        table,
        _consensus(graphs, shares, threshold),
        evidence=shares | {"untested": untested} if untested.any() else shares,
        knowledge=knowledge,
    )


def _search_subsample(
    search: partial, table: Table, size: int, seed: int, required: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The marks found on one subsample, the untested pairs, and the warnings, which a worker could not show."""
    rows = np.sort(np.random.default_rng(seed).choice(table.rows, size, replace=False))
    sample: Any = table.sample(rows)
    untested = untestable_pairs(sample)
    if not is_from("causallearn_kernels", search):
        sample = sample.values if is_from("causallearn", search) else table.sample_frame(rows)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            result = search(sample)
        except ValueError as error:
            error.add_note(f"The search ran on {size} of the {table.rows} rows. For more, raise fraction=.")
            raise
    if isinstance(result, Discovery):
        untested |= skeleton(marks_over(np.array(result.names)[np.argwhere(result.untested)].tolist(), table.labels))
    untested &= ~required
    marks = np.where(untested, NONE, found_marks(result, table.labels))
    return marks.astype(np.int8), untested, list(dict.fromkeys(str(warning.message) for warning in caught))


def _shares(graphs: np.ndarray) -> dict[str, np.ndarray]:
    """At [a, b], the share of graphs with an edge, and with its arrowheads at b, at a, at both and at neither."""
    joined, at_a = skeleton(graphs), graphs == ARROW
    at_b = at_a.transpose(0, 2, 1)
    return {
        "support": joined.mean(axis=0),
        "forward": (at_b & ~at_a).mean(axis=0),
        "backward": (at_a & ~at_b).mean(axis=0),
        "bidirected": (at_a & at_b).mean(axis=0),
        "undirected": (joined & ~at_a & ~at_b).mean(axis=0),
    }


def _consensus(graphs: np.ndarray, shares: dict[str, np.ndarray], threshold: float) -> np.ndarray:
    """The edges that reach the threshold, with the arrowheads of a column that reaches it too and has a majority."""

    def wins(share: np.ndarray) -> np.ndarray:
        return (share >= threshold) & (2 * share > shares["support"])

    forward = wins(shares["forward"])
    forward &= ~ancestors(forward).T  # Arrows that won in different subsamples can close a cycle that none of them had.
    marks = np.where(shares["support"] >= threshold, CIRCLE if (graphs == CIRCLE).any() else TAIL, NONE)
    marks[forward.T | wins(shares["bidirected"])] = ARROW
    marks[forward & wins((graphs == TAIL).mean(axis=0))] = TAIL  # FCI may leave an arrow's start open.
    return marks
