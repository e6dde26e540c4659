"""Running many searches, on one core, on several or on a cluster."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from joblib import Parallel, delayed

from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.search.constraint.workers import count_workers
from causallearn_kernels.search.progress import progress_bar


def run_all(
    task: Callable[..., Any], jobs: Sequence[tuple], description: str, *, n_jobs: int | None, show_progress: bool
) -> list:
    """`task(*job)` for each job, in order, through joblib's current backend and under one progress bar."""
    count_workers(n_jobs)  # Only to refuse a bad value: the backend counts its own workers.
    results = []
    with one_blas_thread(), progress_bar(show_progress, description, len(jobs)) as bar:
        pending: Any = Parallel(n_jobs, return_as="generator")(delayed(_on_one_thread)(task, *job) for job in jobs)
        with closing(pending):  # Closing stops the workers, wherever Ctrl-C lands.
            for result in pending:
                results.append(result)
                bar.update()
    return results


def quietly(search: Callable[..., Any], /, **options: Any) -> partial:
    """The search with these options, and without a progress bar of its own."""
    if not callable(search):
        raise TypeError(f"A search must be a function such as ck.kcl, not a {type(search).__name__}.")
    if "show_progress" in inspect.signature(search).parameters:
        options["show_progress"] = False
    return partial(search, **options)


def wants_array(search: partial) -> bool:
    """Whether this is one of causal-learn's own searches, which take no DataFrame."""
    return str(getattr(search.func, "__module__", "")).startswith("causallearn.")


def _on_one_thread(task: Callable[..., Any], *job: Any) -> Any:
    # Workers then neither compete for cores nor round sums differently from a serial run.
    with one_blas_thread():
        return task(*job)
