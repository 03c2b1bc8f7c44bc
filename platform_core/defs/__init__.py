"""Builds a Dagster code location from a `Source`."""
