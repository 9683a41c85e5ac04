"""``teach`` and ``serve``: the local pages and the HTTP service.

Only those two commands import this folder, so no other pays for FastAPI.
"""
