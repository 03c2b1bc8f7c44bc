"""Exports the marts to cloud warehouses."""
