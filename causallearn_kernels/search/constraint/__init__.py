"""Searches that are handed an independence test."""
