"""KCL's vote on the direction of an edge that no independence decides."""

from causallearn_kernels.api.constraint_problem import ConstraintProblem
from causallearn_kernels.host.cit import HSCIC
from causallearn_kernels.independence.residual import noise
from causallearn_kernels.search.constraint.kcl.orientation import NoiseVotes

# The noise decides an edge if its model passes at the first level one way, and fails at the second the other way.
FITS, FAILS = 0.05, 1e-3


def noise_vote_for(problem: ConstraintProblem) -> NoiseVotes:
    """A vote for the direction in which alone additive noise fits. The search's node k is column `problem.order[k]`."""
    # The default test has done most of the regressions already.
    reusable = isinstance(problem.test, HSCIC) and problem.test.settings.is_fast
    tester = (problem.test if reusable else HSCIC(problem.table)).tester.within(noise.MAX_ROWS)

    def noise_vote(x: int, y: int, shared_parents: tuple[int, ...]) -> int:
        x, y, *others = (problem.order[k] for k in (x, y, *shared_parents))
        forward = noise.noise_pvalue(tester, x, y, tuple(others), FITS)
        if not (forward < FAILS or forward >= FITS):
            return 0
        backward = noise.noise_pvalue(tester, y, x, tuple(others), FITS)
        return int(forward >= FITS and backward < FAILS) - int(backward >= FITS and forward < FAILS)

    return lambda edges: [noise_vote(*edge) for edge in edges]
