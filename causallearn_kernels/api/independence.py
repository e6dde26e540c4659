"""The kernel tests as plain functions."""

import warnings
from typing import Any, Unpack

from causallearn_kernels.data.table import Levels, Types, as_variables
from causallearn_kernels.data.threads import one_blas_thread
from causallearn_kernels.independence.settings import Options, read_settings
from causallearn_kernels.independence.tester import KernelTestResult, NoVariationError, Tester, TooFewRowsError


def hsic(x: Any, y: Any, *, types: Types = None, levels: Levels = None, **options: Unpack[Options]) -> KernelTestResult:
    """Test whether X and Y are independent, with the Hilbert-Schmidt independence criterion.

    It is `hscic` without a conditioning set, and takes the same options.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> hsic(x, x**2 + noise).pvalue < 0.001
    True
    """
    return hscic(x, y, types=types, levels=levels, **options)


def hscic(
    x: Any, y: Any, z: Any = None, *, types: Types = None, levels: Levels = None, **options: Unpack[Options]
) -> KernelTestResult:
    """Test whether X and Y are independent given Z, with the Hilbert-Schmidt conditional independence criterion.

    Parameters
    ----------
    x, y, z : array, list, Series or DataFrame
        One or more columns each, continuous or discrete. Rows with a missing value are dropped.
    estimator : {"residual", "gram"}
        "residual" is linear in the rows. "gram" is the classical estimator from Gram matrices; its statistic is
        HSCIC / ‖C_ZZ‖², which is comparable with HSIC.
    null : {"moments", "permutation"}, optional
        Distributions with matched moments, or permutations of X within cells of Z. The default is "moments" for
        "residual" and "permutation" for "gram", which has no moment-matched null given Z.
    kernel : {"gaussian", "laplacian", "matern"}
        The kernel on continuous columns.
    width : float
        The kernel's width, relative to the default.
    regularisation : float, optional
        The ridge of the regression on Z: 1e-5 for "residual", and ε = 0.001 n^(-1/4) for "gram".
    permutations : int
        The number of permutations, if that is the null; 999 unless given.
    rng : int or numpy.random.Generator, optional
        The source of the permutations, by default the seed 0. None takes fresh entropy.
    types, levels
        Kinds and orders of columns in place of the inferred ones. Unnamed columns are "x", "y", "z" or "z1", "z2"...

    Returns
    -------
    KernelTestResult
        With `statistic`, `pvalue` and `n`. The p-value is 1 if X or Y is constant or determined by Z.

    Examples
    --------
    >>> import numpy as np
    >>> z, a, b = np.random.default_rng(0).normal(size=(3, 500))
    >>> x, y = np.sin(2 * z) + a, z**2 + b
    >>> hscic(x, y, z).pvalue > 0.05, hscic(x, y + a, z).pvalue < 0.001
    (True, True)
    """
    settings = read_settings(**options)
    given = {} if z is None or getattr(z, "shape", (0,))[1:] == (0,) or (isinstance(z, list) and not z) else {"z": z}
    table, groups = as_variables(x=x, y=y, **given, types=types, levels=levels)
    in_x, in_y, in_z, *_ = map(tuple, [*groups, []])
    try:
        with one_blas_thread():
            return Tester(table, settings, share_rows=False).test(in_x, in_y, in_z)
    except NoVariationError as reason:
        warnings.warn(f"{reason}, so there is nothing to test and the p-value is 1.", stacklevel=2)
        return KernelTestResult(0.0, 1.0, reason.rows)
    except TooFewRowsError as reason:
        raise ValueError(f"{reason}. Use more rows, or fewer or less gappy columns.") from None
