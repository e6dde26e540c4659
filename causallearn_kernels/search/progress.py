"""The progress bar of every search."""

import sys

from tqdm import tqdm

# A run that ends sooner than this many seconds prints nothing.
QUIET_SECONDS = 2.0


def progress_bar(show: bool, description: str, total: int | None = None) -> tqdm:
    """A bar that appears only once a run has turned out to be long. Use it as a context manager."""
    silent = not show or sys.stderr is None  # A windowed program has no console.
    return tqdm(desc=description, total=total, disable=silent, delay=QUIET_SECONDS, leave=False)
