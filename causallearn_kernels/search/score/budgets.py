"""How much work each search may do, in the units of `LocalScore.effort`: 3e6 are about a second."""

# Each call of a score has an overhead, so the greedy search spends this much on looking ahead along with it.
LOOK_AHEAD = 4000
# The order search may take this much, and this share of what came before it. A dense graph has no end of close rivals.
# A score with a sketch fits only contenders, whose rivals it must then meet, so it may take the last.
EXPLORING, EXPLORING_SHARE, EXPLORING_CONTENDERS = 1.5e7, 0.5, 1e9
# Trying one place in an order.
MOVE = 4
# The default search tries the exact one if scoring every family takes at most the first, and gives up at the second.
EXACT_WORTH_TRYING, EXACT = 1.4e7, 2.5e6
# Without bounds every family is scored, so it is tried only on smaller problems.
EXACT_WITHOUT_BOUNDS = 3e5
# The exhaustive search refuses more than about an hour. Bounds usually leave a few percent of that.
EXHAUSTIVE = 1e10
# A group of reversible edges is not weighed if that takes more than about half a minute.
MARKOV_CLASS = 1e8
