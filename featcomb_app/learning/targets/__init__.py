"""What is to be learned: each target owns its encoding, loss, calibration and metrics.

Selection and solvers never ask which one they hold.
"""
