"""Asks about the rows that are likeliest to be of one class. docs/find.md has the method."""

from rowcall.learning.methods.finder.method import Finder

__all__ = ["Finder"]
