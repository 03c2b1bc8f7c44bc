"""The MLB Stats API: its client and its response types."""
