"""Stored partitions: their commit records, reading, quarantine and reindexing."""
