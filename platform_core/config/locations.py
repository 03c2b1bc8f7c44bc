"""Reads `.env`, and resolves `COVE_HOME` and the paths in settings."""

import os
from functools import cache
from io import StringIO
from pathlib import Path

from dotenv import load_dotenv
from dotenv.parser import parse_stream

from platform_core.errors import UsageError

MAX_FILE_BYTES = 1_000_000
MAX_PATH_LENGTH = 3_500  # leaves room under Linux's 4,096 for the names within it
MAX_NAME_BYTES = 255
_CURLY_QUOTES = tuple("\u201c\u201d\u2018\u2019")


def load_environment() -> None:
    """Load `.env` into `os.environ`, where the AWS and Earthdata clients and child processes read it.

    Each file is loaded once per process. Raises UsageError for a malformed line.
    """
    path = Path(os.environ.get("COVE_ENV_FILE", ".env"))
    if path.is_file():
        _load_dotenv_file(path.absolute())


@cache
def _load_dotenv_file(path: Path) -> None:
    text = read_text_file(path)
    # dotenv would skip such a line, and leave Cove on a default store or source.
    for line in parse_stream(StringIO(text)):
        if line.error or (line.key or "").startswith("$") or (line.value or "").startswith(_CURLY_QUOTES):
            position = f"{path}, near line {line.original.line}"
            raise UsageError(
                f'{position}: write each setting as NAME=value, or NAME="value" in straight quotes.'
            )
    load_dotenv(stream=StringIO(text))


def read_text_file(path: Path) -> str:
    """Return the text of `path`, or "" if it is absent. Raises UsageError if it is too large or not UTF-8."""
    if not path.is_file():
        return ""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8.") from None


def get_home() -> Path:
    """Return `COVE_HOME` as an absolute path, after loading `.env`."""
    load_environment()
    return _parse_path(os.environ.get("COVE_HOME") or "cove-data").resolve()


def resolve_location(location: str, variable: str = "") -> str:
    """Return `location` as a URL or an absolute path.

    A relative path is resolved against the working directory if the environment variable `variable` is set,
    and otherwise against `COVE_HOME`.
    """
    if "://" in location:
        return location.rstrip("/")
    base = Path.cwd() if os.environ.get(variable) else get_home()
    return str((base / _parse_path(location)).resolve())


def _parse_path(text: str) -> Path:
    # Within double quotes, the \t of D:\temp has already become a tab.
    if any(char < " " or (char == "\\" != os.sep) for char in text):
        raise UsageError(f"Write the path {text!r} with / in place of \\.")
    if len(text) > MAX_PATH_LENGTH or any(
        len(os.fsencode(part)) > MAX_NAME_BYTES for part in Path(text).parts
    ):
        raise UsageError(f"The path {text[:40]!r}... is too long for a file system; choose a shorter one.")
    return Path(text).expanduser()
