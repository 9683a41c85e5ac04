"""Copies and near-duplicates, found by small fingerprints. Holding them out together avoids leakage."""
