"""From a table to the numbers that models learn from."""
