"""The same batches on threads, processes or Dask.

Results never depend on which is used.
"""
