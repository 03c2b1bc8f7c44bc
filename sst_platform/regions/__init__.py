"""Regions, and the grid cells that they select."""
