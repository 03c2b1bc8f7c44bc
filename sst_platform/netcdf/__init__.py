"""Reads granules and writes slices."""
