"""One thin module a command, in front of ``api``.

Numeric libraries are imported inside the commands, to keep help quick.
"""
