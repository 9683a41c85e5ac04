"""featcomb: a folder of labelled images to a classifier."""
