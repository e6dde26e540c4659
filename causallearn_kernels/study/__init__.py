"""Simulators, metrics, stability and comparisons."""
