"""One thin module a command. Numeric libraries are imported inside the commands, to keep help quick."""
