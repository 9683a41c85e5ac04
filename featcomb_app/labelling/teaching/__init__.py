"""Labelling a folder with a person: their list, guesses that follow it, and what to show them next.
Features are computed once, in ``pool``; ``session`` holds the parts together."""
