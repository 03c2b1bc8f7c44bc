"""Cove's Dagster integration: the instance, job execution, the warehouse and alerts."""
