"""The kernel combiners that IAC is measured against."""
