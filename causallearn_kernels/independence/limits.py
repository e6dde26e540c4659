"""The sizes up to which one test stays within 2 GB."""

from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.settings import Columns, Settings

MAX_ROWS = 2_000_000
MAX_COLUMNS = 200
# A test of more than this many columns is limited by its cells too.
FEW_COLUMNS = 5
MAX_CELLS = 6_000_000
MAX_CONDITIONING_LEVELS = 2_000
# The gram estimator's factors can be as large as n x n, except for a Gaussian kernel on one column.
MAX_GRAM_ROWS = 5_000
MAX_GRAM_ROWS_AT_LOW_RANK = 200_000
LOW_RANK_LEVELS, LOW_RANK_WIDTH = 100, 0.25


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(
            f"The kernel tests are limited to {MAX_ROWS:,} rows, and the data has {rows:,}. Use a random sample."
        )


def check_size(table: Table, x: Columns, y: Columns, z: Columns, rows: int, settings: Settings) -> None:
    """Refuse a test of these columns, which have `rows` complete rows, if it is too large."""
    columns = len(x + y + z)
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"One test is limited to {MAX_COLUMNS} columns, and this one has {columns}. "
            "Reduce them first, to principal components for example."
        )
    if columns > FEW_COLUMNS and columns * rows > MAX_CELLS:
        raise ValueError(
            f"A test of {columns} columns is limited to {MAX_CELLS // columns:,} rows, and the data has {rows:,}. "
            f"Use a random sample, or in a search max_k={FEW_COLUMNS - 2}."
        )
    nominal = [k for k in z if table.kinds[k] == "nominal"]
    if nominal and sum(len(table.levels[k]) for k in nominal) > MAX_CONDITIONING_LEVELS:
        raise ValueError(
            f"A conditioning set is limited to {MAX_CONDITIONING_LEVELS:,} nominal levels, and "
            f"{[table.names[k] for k in nominal]} has more. Merge the rare levels."
        )
    if settings.estimator == "gram":
        low_rank = columns == 2 and all(len(table.levels[k]) <= LOW_RANK_LEVELS for k in x + y)
        smooth = settings.kernel == "gaussian" and settings.width >= LOW_RANK_WIDTH
        limit = MAX_GRAM_ROWS_AT_LOW_RANK if low_rank and smooth else MAX_GRAM_ROWS
        if rows > limit:
            raise ValueError(
                f"estimator='gram' is limited to {limit:,} rows for this test, and the data has {rows:,}. "
                "Use estimator='residual', which is linear in the rows."
            )
