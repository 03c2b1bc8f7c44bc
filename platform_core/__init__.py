"""Shared by all sources: storage, partition publishing, HTTP, retries, checks and Dagster definitions."""
