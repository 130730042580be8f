"""Asks about the rows that are likeliest to be of one class. docs/find.md has the method."""

from rowcall.learning.methods.finder.method import Finder
from rowcall.learning.methods.finder.ranker import held_out_ranker

__all__ = ["Finder", "held_out_ranker"]
