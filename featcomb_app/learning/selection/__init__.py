"""The improved averaging combination: rank the kernels, average them in order, keep the peak.

``iac`` is the paper's form, and ``closed_form`` the default.
"""
