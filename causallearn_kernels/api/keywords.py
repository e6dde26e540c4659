"""A misspelt option gets an error that lists the valid ones, which Python's own does not."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def lists_its_options(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    valid = [name for name in signature(function).parameters if name != "self"]

    @wraps(function)
    def checked(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if unknown := [name for name in options if name not in valid]:
            raise TypeError(f"There is no option {unknown[0]!r}. Choose from {', '.join(valid)}.")
        return function(*arguments, **options)

    return checked
