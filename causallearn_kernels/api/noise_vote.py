"""KCL's vote on the direction of an edge that no independence decides."""

from collections.abc import Sequence

from causallearn_kernels.api.constraint_problem import ConstraintProblem
from causallearn_kernels.api.mixed_score import mixed_score
from causallearn_kernels.search.constraint.kcl.orientation import NoiseVotes
from causallearn_kernels.search.score.firmness import judge_pairs

# With fewer rows no lead is firm. With more than the second, what is not firm yet seldom becomes so.
FEWEST_ROWS, MOST_ROWS = 50, 5000


def noise_vote_for(problem: ConstraintProblem) -> NoiseVotes:
    """Votes for the firm arrows between continuous columns. The search's node k is column `problem.order[k]`."""
    table, order = problem.table, problem.order

    def noise_votes(pairs: Sequence[tuple[int, int, tuple[int, ...]]]) -> list[int]:
        asked = [pair for pair in pairs if all(table.kinds[order[k]] == "continuous" for k in pair[:2])]
        if not asked or table.rows < FEWEST_ROWS:
            return [0] * len(pairs)
        nodes = sorted({k for x, y, shared in asked for k in (x, y, *shared)})
        score = mixed_score(table.select(order[k] for k in nodes), reading="answers", rows=MOST_ROWS)
        renumbered = [(nodes.index(x), nodes.index(y), tuple(map(nodes.index, shared))) for x, y, shared in asked]
        votes = dict(zip(asked, judge_pairs(score, renumbered), strict=True))
        return [votes.get(pair, 0) for pair in pairs]

    return noise_votes
