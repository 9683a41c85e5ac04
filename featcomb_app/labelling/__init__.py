"""Labelling a folder: one ``loop``, fed by a ``batch`` or by ``watching``.

What a person has decided is never overwritten.
"""
