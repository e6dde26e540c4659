"""BLAS threads. Our matrices are small, so more threads cost time, and they change how sums are rounded."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import LibController, ThreadpoolController


@cache
def _libraries() -> list[LibController]:
    import scipy.linalg  # noqa: F401  (the controller sees only the libraries that are loaded already)

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread inside a `with` block.

    This wraps every single test, for which threadpoolctl's own `limit` is too slow: it inspects each library anew.
    """
    changed = [(library, threads) for library in _libraries() if (threads := library.get_num_threads()) != 1]
    for library, _ in changed:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, threads in changed:
            library.set_num_threads(threads)
