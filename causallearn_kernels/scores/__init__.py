"""Local scores: what a child costs, given a set of parents."""
