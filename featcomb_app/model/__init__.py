"""What a model holds, its file, and prediction.

A model is a feature configuration, perhaps a defect localiser, a head and a decision rule.
"""
