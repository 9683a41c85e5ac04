"""Label files, resuming, sorting and suggestions.

What a person has decided is never overwritten.
"""
