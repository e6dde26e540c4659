"""The public calls: build the table, then the test or score, run a search, wrap the result."""
