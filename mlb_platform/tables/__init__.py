"""MLB's tables: their schemas and rows."""
