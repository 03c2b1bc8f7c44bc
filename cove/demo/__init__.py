"""Simulated sources with synthetic data, and the demo that runs the platform on them."""
