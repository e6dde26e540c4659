"""Kernel measures of dependence and their null distributions."""
