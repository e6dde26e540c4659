"""Running many searches, on one core, on several or on a cluster."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from causallearn.search.ScoreBased import GES
from causallearn.utils import cit
from joblib import Parallel, delayed, wrap_non_picklable_objects

from causallearn_kernels.api.ges import register_ges_score
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.host.knowledge import read_knowledge
from causallearn_kernels.search.constraint.workers import count_workers
from causallearn_kernels.search.progress import progress_bar


def run_all(
    task: Callable[..., Any], jobs: Sequence[tuple], description: str, *, n_jobs: int | None, show_progress: bool
) -> list:
    """`task(*job)` for each job, in order, through joblib's current backend and under one progress bar."""
    count_workers(n_jobs)  # Only to refuse a bad value: the backend counts its own workers.
    run = partial(_as_the_caller, dict(cit._custom_ci_tests), hasattr(GES.ges, "__wrapped__"), task)
    with one_blas_thread(), progress_bar(show_progress, description, len(jobs)) as bar:
        parallel = Parallel(n_jobs)
        # Unlike a generator of results, this hook works under every backend.
        parallel.print_progress = lambda: bar.update(parallel.n_completed_tasks - bar.n)
        return parallel(delayed(_portable(run))(*map(_portable, job)) for job in jobs)


def _portable(argument: Any) -> Any:
    """The multiprocessing backend's plain pickles cannot carry a lambda or a local class."""
    return wrap_non_picklable_objects(argument, keep_wrapper=False) if isinstance(argument, partial) else argument


def quietly(search: Callable[..., Any], /, **options: Any) -> partial:
    """The search with these options, and without a progress bar of its own."""
    if not callable(search):
        raise TypeError(f"A search must be a function such as ck.kcl, not a {type(search).__name__}.")
    if "show_progress" in inspect.signature(search).parameters:
        options["show_progress"] = False
    return partial(search, **options)


def is_from(package: str, search: partial) -> bool:
    return str(getattr(search.func, "__module__", "")).startswith(f"{package}.")


def with_names(search: partial, columns: Sequence[Hashable]) -> partial:
    """causal-learn's searches see only an array, and without names would ignore knowledge about the columns."""
    if not is_from("causallearn", search) or "node_names" not in inspect.signature(search.func).parameters:
        return search
    names = list(map(str, columns))
    read_knowledge(search.keywords.get("background_knowledge"), names)  # Only to refuse unknown names.
    return partial(search, node_names=names)


def _as_the_caller(tests: dict[Any, type], has_ges_score: bool, task: Callable[..., Any], *job: Any) -> Any:
    """Run the task with what the caller has registered with causal-learn, which a new process does not know."""
    cit._custom_ci_tests.update(tests)
    if has_ges_score:
        register_ges_score()
    # Workers then neither compete for cores nor round sums differently from a serial run.
    with one_blas_thread():
        return task(*job)
