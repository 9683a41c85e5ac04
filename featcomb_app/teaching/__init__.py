"""Active learning, for ``teach`` and ``suggest``: a person's list, guesses that follow it, and what to ask next.

Features are computed once, in ``pool``. ``session`` holds the decisions, and ``learner`` turns them into guesses.
"""
