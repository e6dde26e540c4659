"""Graphs as matrices of marks: orientation rules, knowledge and export."""
