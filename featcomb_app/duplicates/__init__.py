"""Copies and related shots, found by small fingerprints.

They are held out together, so that no figure is flattered by them.
"""
