"""Checks of the options that several calls share, so that each fails the same way everywhere."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, TypeVar

Choice = TypeVar("Choice")


@contextmanager
def naming_option(name: str) -> Iterator[None]:
    """Say in an error which option caused it."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise type(error)(f"{name}= cannot be used. {error}") from None


def check_choice(name: str, value: Choice, choices: Collection[Choice]) -> Choice:
    """Return `value` if it is one of `choices`."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{name}={value!r} is not known. Choose from {', '.join(map(repr, choices))}.")
    return value


def check_count(name: str, value: Any, minimum: int = 0) -> int:
    """Return `value` as an int if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}.")
    return int(value)


def check_positive(name: str, value: Any) -> float:
    """Return `value` as a float if it is finite and above zero."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not 0 < float(value) < float("inf"):
        raise ValueError(f"{name} must be a finite number above 0, not {value}.")
    return float(value)


def check_alpha(alpha: Any) -> float:
    """Return a significance level as a plain float."""
    if check_positive("alpha", alpha) >= 1:
        raise ValueError(f"alpha must lie between 0 and 1, such as 0.05, not {alpha}.")
    return float(alpha)
