"""How much work each search may do, in the units of `LocalScore.effort`: 3e6 are about a second."""

# Each call of a score has an overhead, so the greedy search spends this much on looking ahead along with it.
LOOK_AHEAD = 4000
# Greedy restarts score families far from the first optimum. They run while they add at most this.
RESTARTS = 1.5e6
# The order search may take this much more than the greedy search did. A dense graph has no end of close rivals.
EXPLORING = 1.5e7
# A sketch whose first search took less than this is also searched from random orders.
SKETCH_RESTARTS = 1.5e5
# Seeking the rivals of each arrow may take some minutes. Beyond that no arrow is firm.
RIVALS = 1e9
# The default search tries the exact one if scoring every family takes at most the first, and gives up at the second.
EXACT_WORTH_TRYING, EXACT = 1.4e7, 2.5e6
# Without bounds every family is scored, so it is tried only on smaller problems.
EXACT_WITHOUT_BOUNDS = 3e5
# The exhaustive search refuses more than about an hour. Bounds usually leave a few percent of that.
EXHAUSTIVE = 1e10
# A group of reversible edges is not weighed if that takes more than about half a minute.
MARKOV_CLASS = 1e8
