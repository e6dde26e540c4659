"""All that leans on causal-learn."""
