"""Bytes to pixels, and nothing else.

Files, pipes, requests, Pillow images and arrays all share the one decoder.
"""
