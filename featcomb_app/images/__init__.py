"""Finding, listing and decoding images: the only code that opens one."""
