"""Fingerprints of a partition's inputs, which show whether it is current without reading its granule."""

from msgspec.structs import replace

from platform_core.hashing import digest
from platform_core.ledger import Entries, Entry, State
from sst_platform.archives import Granule
from sst_platform.regions.region import Region
from sst_platform.tables.schemas import DAILY_SCHEMA_VERSION, SLICE_SCHEMA_VERSION

# The `outdated_definition` of a day that only predates DAILY_SCHEMA_VERSION 2.
# stg_sst__daily.sql tests for this literal.
STATISTICS_V1 = "statistics_v1"


def compute_fingerprint(granule: Granule, region: Region, ice_threshold: float) -> str:
    """Return `GRANULE.DEFINITION.STATISTICS` hashes for `granule`, `region` and `ice_threshold`.

    The first two identify the slice, and the last its statistics. The granule is not read.
    """
    granule_hash = digest(granule.name, granule.revision, SLICE_SCHEMA_VERSION)
    return f"{granule_hash}.{hash_definition(region, ice_threshold)}.{hash_statistics_config(region)}"


def hash_definition(region: Region, ice_threshold: float) -> str:
    """Hash the geometry of `region` and `ice_threshold`. Days with different hashes are separate series."""
    return digest(region.south, region.north, region.west, region.east, region.outline, ice_threshold)


def parse_definition(fingerprint: str) -> str:
    """Return the `hash_definition` component of `fingerprint`."""
    return fingerprint.partition(".")[2].partition(".")[0]


def get_slice_fingerprint(fingerprint: str | None) -> str:
    """Return the part of `fingerprint` that does not depend on how the statistics are computed."""
    return (fingerprint or "").rpartition(".")[0]


def is_sliced_from(entry: Entry, granule: Granule, region: Region, ice_threshold: float) -> bool:
    """Return whether slicing `granule` with `region` and `ice_threshold` gives the slice of `entry`."""
    expected = compute_fingerprint(granule, region, ice_threshold)
    return get_slice_fingerprint(entry.fingerprint) == get_slice_fingerprint(expected)


def hash_statistics_config(region: Region) -> str:
    """Hash the parts of `region` and the schema version of the statistics."""
    return digest(region.parts, DAILY_SCHEMA_VERSION)


def mark_outdated(entries: Entries, region: Region, ice_threshold: float) -> Entries:
    """Return `entries` with `outdated_definition` set where the fingerprint is not current.

    `region` and `ice_threshold` are the current definition. A day with an outdated slice becomes missing,
    since only its granule can correct it.
    """
    current_definition = hash_definition(region, ice_threshold)
    current_suffix = f"{current_definition}.{hash_statistics_config(region)}"
    v1_suffix = f"{current_definition}.{digest(region.parts, 1)}"
    outdated = {}
    for day, entry in entries.items():
        if entry.fingerprint and (suffix := entry.fingerprint.partition(".")[2]) != current_suffix:
            if not entry.state.is_published:
                state, problem = entry.state, entry.problem
            elif parse_definition(entry.fingerprint) == current_definition:
                state, problem = entry.state, "Statistics computed by an earlier version of Cove"
            else:
                state, problem = State.MISSING, "Sliced with an earlier outline or ice_threshold"
            label = STATISTICS_V1 if suffix == v1_suffix else suffix
            outdated[day] = replace(entry, state=state, problem=problem, outdated_definition=label)
    return {**entries, **outdated} if outdated else entries
