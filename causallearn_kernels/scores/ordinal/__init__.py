"""Cumulative-link regression and the score of ordinal causal discovery."""
