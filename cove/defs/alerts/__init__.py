"""The alerts sensor, and its readers of Dagster's runs and ticks."""
