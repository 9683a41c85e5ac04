"""Kernel machines, each with its held-out scores.

They take a kernel matrix and encoded targets.
"""
