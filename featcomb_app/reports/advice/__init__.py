"""Each result in plain words, and what is most worth doing about it.

A page leads with these words, and a command ends with them.
"""
