"""The default estimator: covariances of residual kernel features."""
