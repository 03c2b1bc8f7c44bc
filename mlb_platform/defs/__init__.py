"""The Dagster definitions that only MLB has."""
