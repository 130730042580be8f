"""The default method: a weighted committee that asks where an answer removes the most doubt.

"Tuned" in this package means chosen by `benchmarks/label_cost.py` on the twelve tables of
docs/auto.md. So are the numbers inside formulas, unless a comment gives another reason.
"""

from rowcall.learning.methods.auto.method import Auto

__all__ = ["Auto"]
