"""Kernel independence tests, KCL and ordinal causal discovery for causal-learn.

Importing the package registers the tests "hsic" and "hscic" with causal-learn, and changes nothing else there.
"""

import lazy_loader

from causallearn_kernels.api.independence import hscic, hsic
from causallearn_kernels.host.cit import register as _register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_register(hsic, hscic)
