"""The default method: a weighted committee that asks where an answer removes the most doubt."""

from rowcall.learning.methods.auto.method import Auto

__all__ = ["Auto"]
