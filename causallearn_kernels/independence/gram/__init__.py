"""The classical estimator, from Gram matrices."""
