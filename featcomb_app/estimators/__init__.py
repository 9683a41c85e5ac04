"""scikit-learn estimators.

They are thin fronts for the trainer and for ``learning.pipeline``.
"""
