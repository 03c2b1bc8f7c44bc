"""Typed settings sections. Each package loads only its own, so an invalid one stops one code location."""

import difflib
import os
from collections.abc import Iterable
from typing import Any, ClassVar, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_settings import SettingsError

from platform_core.config.loader import create_loader
from platform_core.config.locations import resolve_location
from platform_core.config.settings_file import (
    MAX_NUMBER,
    get_settings_path,
    make_nesting_error,
    read_settings_file,
)
from platform_core.errors import UsageError


def _check_numbers(value: object, setting: str) -> None:
    """Raise a UsageError for a number in the validated `value` whose magnitude exceeds MAX_NUMBER."""
    if isinstance(value, int | float) and abs(value) > MAX_NUMBER:
        raise UsageError(f"Setting {setting}: the number is too large; use at most {MAX_NUMBER:,}.")
    if isinstance(value, BaseModel | dict | list | tuple):
        children = enumerate(value) if isinstance(value, list | tuple) else dict(value).items()
        for key, child in children:
            _check_numbers(child, f"{setting}.{key}")


def get_store_url() -> str:
    """Return the store's URL or absolute path, from `COVE_STORE` or the `store` setting."""
    file_value = read_settings_file(get_settings_path()).get("store", "store")
    if not isinstance(file_value, str):
        raise UsageError('Setting store must be text, such as store = "s3://bucket/prefix".')
    return resolve_location(os.environ.get("COVE_STORE") or file_value, "COVE_STORE")


def describe_unknown_key(key: str, valid_keys: Iterable[str], prefix: str = "") -> str:
    """Return the error message for `prefix` + `key`, suggesting the closest of `valid_keys`."""
    matches = difflib.get_close_matches(key.lower(), list(valid_keys), n=1, cutoff=0)
    return f"Unknown setting {prefix}{key}" + (f"; did you mean {prefix}{matches[0]}?" if matches else ".")


class SettingsTable(BaseModel):
    """A table of settings within a section."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False, defer_build=True
    )


class SettingsSection(SettingsTable):
    """A top-level table of cove.toml. `[mlb] api` is `COVE_MLB_API`; deeper keys join with `__`.

    Only `load` and `get_explicit_values` read the file and the environment; the constructor does not.
    """

    section: ClassVar[str]

    @classmethod
    def load(cls) -> Self:
        """Load the section from `cove.toml` and the environment. Raises UsageError if it is invalid."""
        try:
            settings = cls.model_validate(cls._read_values(cls.get_inherited_values()))
        except ValidationError as error:
            raise UsageError(cls._describe_error(error)) from None
        except RecursionError:  # from decoding a variable's JSON
            raise make_nesting_error(f"A COVE_{cls.section.upper()}_ variable") from None
        _check_numbers(settings, cls.section)
        return settings

    @classmethod
    def get_inherited_values(cls) -> dict[str, Any]:
        """Return the values that apply unless this section's table or variables override them."""
        return {}

    @classmethod
    def get_explicit_values(cls) -> dict[str, Any]:
        """Return this section's unvalidated values in `cove.toml`, overridden by its variables."""
        return cls._read_values({})

    @classmethod
    def _read_values(cls, inherited_values: dict[str, Any]) -> dict[str, Any]:
        try:
            return create_loader(cls, cls.section)(**inherited_values).model_extra or {}
        except SettingsError as error:
            hint = 'lists are written as JSON, such as ["a", "b"]'
            raise UsageError(f"A COVE_{cls.section.upper()}_ variable is invalid ({hint}): {error}") from None

    @classmethod
    def _describe_error(cls, error: ValidationError) -> str:
        problems = error.errors()
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        path = [cls.section, *map(str, problem["loc"])]
        if problem["type"] == "extra_forbidden":
            return describe_unknown_key(path[-1], _list_keys(cls, path[1:-1]), ".".join(path[:-1]) + ".")
        return f"Setting {'.'.join(path)}: {problem['msg'].removeprefix('Value error, ').rstrip('.')}."


def find_table_type(annotation: Any) -> type[BaseModel] | None:
    """Return the model class in an `annotation` such as `dict[str, Region] | None`, or None."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(find_table_type, get_args(annotation))), None)


def _list_keys(model: type[BaseModel], path: list[str]) -> list[str]:
    for key in path:
        if key in model.model_fields:
            model = find_table_type(model.model_fields[key].annotation) or model
    return list(model.model_fields)
