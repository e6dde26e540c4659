"""The options of a kernel test, checked once for the functions and the CIT classes alike."""

from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from causallearn_kernels.data.options import check_choice, check_count, check_positive
from causallearn_kernels.independence.kernels import KERNELS

DEFAULT_NULL = {"residual": "moments", "gram": "permutation"}
MAX_PERMUTATIONS = 1_000_000
# The residual estimator multiplies in float32, whose rounding swamps a smaller ridge.
MIN_RESIDUAL_RIDGE = 1e-6


@dataclass(frozen=True)
class Settings:
    estimator: str
    null: str
    kernel: str
    width: float
    regularisation: float | None
    permutations: int
    seed: int

    @property
    def is_fast(self) -> bool:
        """Whether this is the default pair of estimator and null, whose tests can share their work."""
        return self.estimator == "residual" and self.null == "moments"

    def check_conditional(self) -> None:
        """Refuse settings that are valid only without a conditioning set."""
        if self.estimator == "gram" and self.null == "moments":
            raise ValueError(
                "estimator='gram' has no moment-matched null once there is a conditioning set, because its "
                "regularisation biases the statistic. Use null='permutation' or estimator='residual'."
            )


def read_settings(**options: Any) -> Settings:
    """Check the options and fill in the defaults."""
    valid = list(signature(_settings).parameters)
    if unknown := sorted(set(options) - set(valid)):
        raise TypeError(f"The kernel test has no option {unknown[0]!r}. Its options are {', '.join(valid)}.")
    return _settings(**options)


def _settings(
    estimator: str = "residual",
    null: str | None = None,
    kernel: str = "gaussian",
    width: float = 1.0,
    regularisation: float | None = None,
    permutations: int = 999,
    rng: int | np.random.Generator | None = 0,
) -> Settings:
    check_choice("estimator", estimator, DEFAULT_NULL)
    if regularisation is not None:
        regularisation = check_positive("regularisation", regularisation)
        if estimator == "residual" and regularisation < MIN_RESIDUAL_RIDGE:
            raise ValueError(f"regularisation must be at least {MIN_RESIDUAL_RIDGE} with estimator='residual'.")
    if check_count("permutations", permutations, minimum=1) > MAX_PERMUTATIONS:
        raise ValueError(f"permutations is limited to {MAX_PERMUTATIONS:,}. For smaller p-values use null='moments'.")
    return Settings(
        estimator,
        check_choice("null", DEFAULT_NULL[estimator] if null is None else null, ("moments", "permutation")),
        check_choice("kernel", kernel, KERNELS),
        check_positive("width", width),
        regularisation,
        int(permutations),
        int(np.random.default_rng(rng).integers(2**63)),
    )
