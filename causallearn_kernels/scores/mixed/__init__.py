"""The score for any table: the best of a few models of a child, on kernel features of its parents."""
