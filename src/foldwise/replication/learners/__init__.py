"""Learners that a config can name as ``module:object``."""
