"""The options of a kernel test, with their defaults and checks, for the functions and the CIT classes alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypedDict, Unpack

import numpy as np

from causallearn_kernels.basis.tuning import TUNING, Tuning
from causallearn_kernels.data.options import check_choice, check_count, check_positive

Columns = tuple[int, ...]
Estimator = Literal["residual", "gram"]
Null = Literal["moments", "permutation"]
KernelName = Literal["gaussian", "laplacian", "matern"]

# Functions of the squared distance in units of the width. Matérn has ν = 3/2.
KERNELS: dict[KernelName, Callable[[np.ndarray], np.ndarray]] = {
    "gaussian": lambda squared: np.exp(-squared / 2),
    "laplacian": lambda squared: np.exp(-np.sqrt(squared)),
    "matern": lambda squared: (1 + np.sqrt(3 * squared)) * np.exp(-np.sqrt(3 * squared)),
}
DEFAULT_NULL: dict[Estimator, Null] = {"residual": "moments", "gram": "permutation"}
MAX_PERMUTATIONS = 1_000_000
# The residual estimator multiplies in float32, whose rounding swamps a smaller ridge.
MIN_RESIDUAL_RIDGE = 1e-6


class Options(TypedDict, total=False):
    """What a user may pass. `hscic` describes each."""

    estimator: Estimator
    null: Null | None
    kernel: KernelName
    width: float
    regularisation: float | None
    permutations: int
    rng: int | np.random.Generator | None


@dataclass(frozen=True)
class Settings:
    estimator: Estimator
    null: Null
    kernel: KernelName
    width: float
    regularisation: float | None
    permutations: int
    seed: int
    tuning: Tuning = TUNING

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


def read_settings(**options: Unpack[Options]) -> Settings:
    """Check the options and fill in the defaults."""
    valid = list(Options.__annotations__)
    if unknown := sorted(set(options) - set(valid)):
        raise TypeError(f"The kernel test has no option {unknown[0]!r}. Its options are {', '.join(valid)}.")
    estimator = check_choice("estimator", options.get("estimator", "residual"), DEFAULT_NULL)
    if (regularisation := options.get("regularisation")) is not None:
        regularisation = check_positive("regularisation", regularisation)
        if estimator == "residual" and regularisation < MIN_RESIDUAL_RIDGE:
            raise ValueError(f"regularisation must be at least {MIN_RESIDUAL_RIDGE} with estimator='residual'.")
    permutations = check_count("permutations", options.get("permutations", 999), minimum=1)
    if permutations > MAX_PERMUTATIONS:
        raise ValueError(f"permutations is limited to {MAX_PERMUTATIONS:,}. For smaller p-values use null='moments'.")
    null = options.get("null")
    return Settings(
        estimator,
        check_choice("null", DEFAULT_NULL[estimator] if null is None else null, DEFAULT_NULL.values()),
        check_choice("kernel", options.get("kernel", "gaussian"), KERNELS),
        check_positive("width", options.get("width", 1.0)),
        regularisation,
        permutations,
        int(np.random.default_rng(options.get("rng", 0)).integers(2**63)),
    )
