"""Plans, fetches and checks MLB's days."""
