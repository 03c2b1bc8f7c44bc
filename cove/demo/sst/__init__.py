"""Simulated granules, and a simulated Earthdata."""
