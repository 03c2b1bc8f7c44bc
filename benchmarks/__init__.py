"""Benchmarks of Cove against baseline scripts. `make bench` runs them; see docs/performance.md."""
