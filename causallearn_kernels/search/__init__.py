"""Searches for a graph, which are handed a test or a local score."""
