"""Compiled loops. NumPy and Numba only: flat arrays in, flat arrays out."""
