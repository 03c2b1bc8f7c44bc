"""A team's analysis, and its report."""

from mlb_platform.analysis.team import analyse

__all__ = ["analyse"]
