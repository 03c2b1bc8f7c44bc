"""A simulated MLB Stats API."""
