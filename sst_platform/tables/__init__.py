"""The daily table: its schema and statistics."""
