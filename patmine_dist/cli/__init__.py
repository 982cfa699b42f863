"""The `patmine` command. Heavy libraries are imported inside functions, to keep start-up short."""
