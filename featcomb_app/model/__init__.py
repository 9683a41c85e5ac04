"""What a model holds, its file and its validation.

``predictor`` applies it to images.
"""
