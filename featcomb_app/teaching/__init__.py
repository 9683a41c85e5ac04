"""Active learning, for ``teach`` and ``suggest``.

``pool`` computes the features once, ``session`` holds the decisions, and ``learner`` turns them into guesses.
"""
