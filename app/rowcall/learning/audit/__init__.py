"""Proves how many labels are right, for any method. docs/audit.md has the argument."""
