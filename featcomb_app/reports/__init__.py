"""Self-contained HTML pages.

They show what training, labelling and the analyses found, and compute nothing of their own.
"""
