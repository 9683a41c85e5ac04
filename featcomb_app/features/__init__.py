"""Examples to stored values: vocabularies, extraction, networks and the cache.

Training and prediction extract by the same feature configuration.
"""
