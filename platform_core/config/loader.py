"""Declares a section's pydantic-settings sources and their precedence."""

from functools import cache
from typing import Any, cast

from pydantic import BaseModel
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)

from platform_core.config.settings_file import get_settings_path, read_settings_file
from platform_core.errors import UsageError


class TomlSectionSource(TomlConfigSettingsSource):
    """One table of `cove.toml`. Unlike with `toml_table_header`, the table may be absent."""

    def __init__(self, settings_cls: type[BaseSettings], section: str) -> None:
        self._section = section
        super().__init__(settings_cls, get_settings_path())

    def _read_file(self, file_path: Any) -> dict[str, Any]:
        table = read_settings_file(file_path).get(self._section, {})
        if not isinstance(table, dict):
            raise UsageError(f"Setting {self._section} must be a table, headed [{self._section}].")
        return table


@cache
def create_loader(model_type: type[BaseModel], section: str) -> type[BaseSettings]:
    """Return a class whose instances hold the merged, unvalidated values of `section` in `model_extra`.

    Its keyword arguments have the lowest precedence. `model_type` is not itself a `BaseSettings`, because
    that reads its sources in the constructor, in `model_validate` and when nested in another model.
    """

    class SectionLoader(BaseSettings):
        model_config = SettingsConfigDict(extra="allow")

        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            # Created first, since locating the file loads `.env` into the environment.
            file_source = TomlSectionSource(settings_cls, section)
            environment_source = EnvSettingsSource(
                cast("type[BaseSettings]", model_type),  # it reads only the fields and config
                env_prefix=f"COVE_{section}_",
                env_nested_delimiter="__",
                env_ignore_empty=True,
            )
            return environment_source, file_source, init_settings

    return SectionLoader
