"""SLS2: Kozal and Woźniak, "Combining Self-labeling with Selective Sampling" (arXiv 2301.04420)."""

from rowcall.learning.methods.sls2.baselines import BASELINES
from rowcall.learning.methods.sls2.self_labeling import Sls2

__all__ = ["BASELINES", "Sls2"]
