"""What a kernel test returns, and the two ways in which it can have nothing to say."""

from dataclasses import dataclass

Columns = tuple[int, ...]


@dataclass(frozen=True)
class KernelTestResult:
    """The result of `hsic` or `hscic`.

    Attributes
    ----------
    statistic : float
        The strength of the dependence. It tends to 0 under independence.
    pvalue : float
        Small values are evidence of dependence.
    n : int
        The number of complete rows that the test used.
    """

    statistic: float
    pvalue: float
    n: int


class TooFewRowsError(ValueError):
    """The columns of a test have too few complete rows."""


class NoVariationError(ValueError):
    """X or Y is constant, or determined by Z, in the complete rows of a test."""

    def __init__(self, message: str, rows: int = 0) -> None:
        super().__init__(message)
        self.rows = rows
