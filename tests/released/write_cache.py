"""Writes the cache file of this folder. Run it with the release in question."""

import numpy as np

import causallearn_kernels as ck

# Whole numbers, so that every platform hashes the same table.
DATA = (np.arange(300)[:, None] ** [1, 2, 3] % [53, 59, 61]).astype(float)

if __name__ == "__main__":
    test = ck.HSCIC(DATA, "0.1-pvalues.jsonl")
    print(test(0, 1), test(0, 1, [2]))
