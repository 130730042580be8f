"""SLS2: Kozal and Woźniak, "Combining Self-labeling with Selective Sampling" (arXiv 2301.04420)."""

from app.learning.methods.sls2.method import Sls2

__all__ = ["Sls2"]
