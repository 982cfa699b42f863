"""Files in and out. Every command reads through `source` and writes through `output`."""
