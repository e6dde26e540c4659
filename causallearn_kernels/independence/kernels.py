"""The kernels, as functions of the squared distance in units of the width."""

from collections.abc import Callable

import numpy as np

Profile = Callable[[np.ndarray], np.ndarray]


def gaussian(squared: np.ndarray) -> np.ndarray:
    return np.exp(-squared / 2)


def laplacian(squared: np.ndarray) -> np.ndarray:
    return np.exp(-np.sqrt(squared))


def matern(squared: np.ndarray) -> np.ndarray:
    """Matérn with ν = 3/2."""
    distance = np.sqrt(3 * squared)
    return (1 + distance) * np.exp(-distance)


KERNELS: dict[str, Profile] = {"gaussian": gaussian, "laplacian": laplacian, "matern": matern}
