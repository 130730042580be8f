"""AutoASL, from "Active Automated Machine Learning with Self-Training". See docs/autoasl.md."""

from rowcall.learning.methods.autoasl.method import AutoAsl

__all__ = ["AutoAsl"]
