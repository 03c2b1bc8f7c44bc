"""Syncs a range of days: planning, running, publishing, repair and diagnosis."""
