"""Evaluation, audit and comparison: the numbers."""
