"""Arrays in, arrays out: kernels, selection, classifiers and calibration."""
