"""Files in and out. Every command reads through `scan` and writes through `writing`."""
