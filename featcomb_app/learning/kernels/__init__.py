"""Kernels, each with its distance and its scale.

No code outside this folder asks which kind it holds.
"""
