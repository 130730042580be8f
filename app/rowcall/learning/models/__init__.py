"""Classifiers, and the ways of fitting and checking them that several methods share."""
