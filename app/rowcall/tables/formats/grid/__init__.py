"""Finds the table among lines of cells, in CSV files and in sheets."""
