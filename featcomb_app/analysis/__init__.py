"""Evaluation, audit and comparison: the numbers.

``reports`` draws them, and ``cli`` prints them.
"""
