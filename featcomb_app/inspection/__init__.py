"""Telling good parts from bad, and showing where the defect is.

A localiser is an ``ensemble`` of ``members`` that each give a heatmap. It is fitted to good and bad images
(``supervised``), or to good ones alone (``good_only``); ``fitting`` chooses. ``decision`` is the rule that
passes or rejects a part, with its score ``fusion`` and its ``thresholds``.
"""
