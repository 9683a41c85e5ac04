"""Solvers for kernel models, each with its held-out scores, and logistic regression.

They take a kernel matrix and encoded targets.
"""
