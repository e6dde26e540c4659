"""Searches that are handed a local score."""
