"""The independence tests that we compare, each under a name that causal-learn's `CIT` and `pc` accept.

"hsic" and "hscic" are ours. "kci", "rcit" and "fastkci" are causal-learn's own. "rcot" (from andrey-core) and
"hyppo" (hyppo's HSIC, without conditioning) come with `pip install -e ".[benchmarks]"`.
"""

from importlib import import_module

from causallearn.utils.cit import CIT_Base, register_ci_test
from joblib import parallel_config

import causallearn_kernels  # noqa: F401  (registers our tests)

TESTS = ("hsic", "hscic", "kci", "rcit", "fastkci", "rcot", "hyppo")
LIBRARIES = {"rcot": "andrey.core.ci_kernel", "hyppo": "hyppo.independence"}


class Borrowed(CIT_Base):
    """Another library's test. It remembers p-values and is never copied, so that the host costs it nothing extra."""

    def __init__(self, data, pvalue):
        super().__init__(data)
        self.method, self.pvalue, self.known = type(self).__name__, pvalue, {}

    def __call__(self, x, y, given=None):
        query = min(x, y), max(x, y), tuple(sorted(() if given is None else given))
        if query not in self.known:
            self.known[query] = float(self.pvalue(*query))
        return self.known[query]

    def __deepcopy__(self, memo):
        return self


class RCoT(Borrowed):
    def __init__(self, data):
        super().__init__(data, import_module(LIBRARIES["rcot"]).RCoT(data))


class HyppoHSIC(Borrowed):
    def __init__(self, data):
        def pvalue(x, y, given):
            if given:
                raise TypeError("hyppo's HSIC cannot condition. Use --widths 0.")
            return import_module(LIBRARIES["hyppo"]).Hsic().test(data[:, [x]], data[:, [y]]).pvalue

        super().__init__(data, pvalue)


register_ci_test("rcot", RCoT)
register_ci_test("hyppo", HyppoHSIC)


def on_equal_terms(tests=()):
    """Import what these tests need before any clock starts, and keep FastKCI to one core within the `with` block."""
    for test in set(tests) & set(LIBRARIES):
        import_module(LIBRARIES[test])
    return parallel_config(backend="sequential")
