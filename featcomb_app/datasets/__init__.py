"""Folders, lists, masks and corrections to examples.

An example is an image with its label, its group and its mask. Nothing here computes a feature.
"""
