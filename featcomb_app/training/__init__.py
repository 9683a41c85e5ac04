"""Examples to a model.

``trainer`` reads as the method does, and each of its steps has a module.
"""
