"""The hash function for versions and fingerprints."""

import hashlib

import msgspec


def digest(*parts: object) -> str:
    """Return a stable 16-character hash of the JSON-serializable `parts`."""
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:16]
