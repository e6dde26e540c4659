"""Running the host's code with some of its global names replaced, while changing nothing for anyone else."""

from collections.abc import Callable
from types import FunctionType
from typing import Any


def rebind(function: Callable[..., Any], **names: Any) -> Callable[..., Any]:
    """A new function with the code of `function`, which sees `names` in place of those of its module.

    Patching the module for the length of a call would corrupt runs in other threads.
    """
    if unknown := sorted(set(names) - set(function.__globals__)):
        raise RuntimeError(f"This release of causal-learn is not supported: {function.__name__} has no {unknown}.")
    copy = FunctionType(
        function.__code__, function.__globals__ | names, function.__name__, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
