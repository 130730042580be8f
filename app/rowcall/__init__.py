"""Rowcall: human-in-the-loop labeling for tables."""
