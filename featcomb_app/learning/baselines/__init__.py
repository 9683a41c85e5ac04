"""Baselines: the kernel combiners that IAC is measured against."""
