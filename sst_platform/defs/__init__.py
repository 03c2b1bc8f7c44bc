"""Dagster integration specific to sea surface temperature."""
