"""Writing what users keep: label files, sorted folders, and files that are replaced whole."""
