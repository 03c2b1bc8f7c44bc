"""Climatology, anomalies, marine heatwaves and cold spells, after Hobday et al. 2016 and 2018."""

from sst_platform.heatwaves.events import detect
from sst_platform.heatwaves.seasons import ShortBaseline, anomalies, climatology

__all__ = ["ShortBaseline", "anomalies", "climatology", "detect"]
