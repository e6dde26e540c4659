"""A column as functions, and least squares on them. The test and the score share both."""
