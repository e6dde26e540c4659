"""BLAS threads. Our matrices are small, so more threads cost time, and they change how sums are rounded."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only the libraries that are loaded already)

    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager:
    """Hold BLAS to one thread inside a `with` block."""
    return _blas().limit(limits=1)
