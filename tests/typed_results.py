"""Checked by mypy, which reports an ignore that is not needed."""

from typing import assert_type

import pandas as pd

import causallearn_kernels as ck


def results_are_typed(data: pd.DataFrame) -> None:
    assert_type(ck.discover(data).bic, float)
    assert_type(ck.pc(data).separating_set("a", "b"), tuple[str, ...] | None)
    print(ck.ocd(data).edgse)  # type: ignore[attr-defined]
    print(ck.kcl(data).bic)  # type: ignore[attr-defined]
