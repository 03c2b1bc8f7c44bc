"""Decodes JSON outside the HTTP client: schedule rows and stored files."""

from typing import TypeVar

import msgspec

from platform_core.errors import CoveError

Decoded = TypeVar("Decoded")


class InvalidJsonError(CoveError):
    """The content is not JSON of the expected type. The message is the cause, without a subject."""


def decode_json(content: bytes, expected_type: type[Decoded]) -> Decoded:
    """Decode `content`, raising `InvalidJsonError` for every kind of invalid input."""
    try:
        return msgspec.json.decode(content, type=expected_type)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InvalidJsonError(str(error)) from None
    except RecursionError:
        raise InvalidJsonError("JSON is nested too deeply") from None
