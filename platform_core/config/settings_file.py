"""Parses `cove.toml`, within limits on its size, nesting and numbers."""

import re
import tomllib
from pathlib import Path
from typing import Any

from platform_core.config.locations import get_home, read_text_file
from platform_core.errors import UsageError

MAX_NESTING_DEPTH = 32
MAX_NUMBER = 2**31 - 1  # timers, timedeltas and SQL integers can all represent it
# tomllib needs memory quadratic in the number of a key's parts, so a long key is rejected unparsed.
_LONG_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}""")


def get_settings_path() -> Path:
    """Return the path of `cove.toml`, after loading `.env`."""
    return get_home() / "cove.toml"


def read_settings_file(path: Path) -> dict[str, Any]:
    """Return the parsed TOML file at `path`, which is empty if absent. Raises UsageError if it is invalid."""
    text = read_text_file(path)
    if _LONG_DOTTED_KEY.search(text):
        raise make_nesting_error(str(path))
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "Use straight quotes, plain spaces and minus signs, and / in paths."
        raise UsageError(f"{path} is not valid TOML: {error}. {hint}") from None
    except RecursionError:
        raise make_nesting_error(str(path)) from None
    except ValueError:  # Python's limit on the digits of an integer
        raise UsageError(f"{path} has a number that is too large; use at most {MAX_NUMBER:,}.") from None
    _check_nesting(values, str(path))
    return values


def make_nesting_error(origin: str) -> UsageError:
    return UsageError(f"{origin} is nested more than {MAX_NESTING_DEPTH} levels deep; see docs/settings.md.")


def _check_nesting(value: object, origin: str, depth: int = 0) -> None:
    if depth > MAX_NESTING_DEPTH:
        raise make_nesting_error(origin)
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            _check_nesting(child, origin, depth + 1)
