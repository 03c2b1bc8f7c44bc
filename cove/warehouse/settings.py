"""The `[warehouse]` settings, and the paths of the warehouse and its state."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from platform_core.config.locations import resolve_location
from platform_core.config.sections import SettingsSection, SettingsTable
from platform_core.errors import UsageError

IDENTIFIER_PATTERN = r"^[A-Za-z_][A-Za-z0-9_]*$"


class SnowflakeSettings(SettingsTable):
    account: str = Field(description="The account identifier, such as `myorg-myaccount`.")
    user: str = Field(description="The user to log in as.")
    password: SecretStr | None = Field(None, description="A password or a programmatic access token.")
    private_key_file: str | None = Field(None, description="A key pair's private key, instead of `password`.")
    private_key_passphrase: SecretStr | None = Field(None, description="For an encrypted private key.")
    database: str = Field(
        "COVE", pattern=IDENTIFIER_PATTERN, description="The existing database to publish into."
    )
    warehouse: str | None = Field(None, description="The virtual warehouse, if not the user's default.")
    role: str | None = Field(None, description="The role, if not the user's default.")
    url: str | None = Field(None, description="The account's URL, if not the default (PrivateLink).")

    @model_validator(mode="after")
    def _validate_credentials(self) -> Self:
        if not self.password and not self.private_key_file:
            raise ValueError("give password or private_key_file")
        return self


class WarehouseSettings(SettingsSection):
    section: ClassVar[str] = "warehouse"

    path: str = Field(
        "warehouse.duckdb",
        min_length=1,
        description="The DuckDB file. Its state is kept beside it; several hosts need a shared directory.",
    )
    project: str = Field(
        "dbt",
        min_length=1,
        description="The directory of your own dbt models, seeds, macros, tests and snapshots.",
    )
    automatic: bool = Field(True, description="Whether the sensor that updates it is enabled by default.")
    owners: list[str] = Field(["team:data"], description="Owners shown in Dagster: emails or `team:NAME`.")
    baseline: tuple[int, int] = Field(
        (2003, 2022), description="First and last year of the climatology behind anomalies and heatwaves."
    )
    motherduck: str | None = Field(
        None, description="Publish the marts here too: `md:DATABASE` (with MOTHERDUCK_TOKEN), or a file."
    )
    snowflake: SnowflakeSettings | None = Field(None, description="Publish the marts to Snowflake too.")

    @field_validator("path")
    @classmethod
    def _validate_path(cls, path: str) -> str:
        if "://" in path or path.startswith("md:"):
            raise ValueError("it must be a file; for several hosts, use a directory that they all mount")
        return path

    @field_validator("baseline")
    @classmethod
    def _validate_baseline(cls, years: tuple[int, int]) -> tuple[int, int]:
        if not 1800 <= years[0] <= years[1] <= 2200:
            raise ValueError("give the first year and then the last, such as [2003, 2022]")
        return years

    @field_validator("motherduck")
    @classmethod
    def _reject_token(cls, database: str | None) -> str | None:
        if database and "?" in database:
            raise ValueError("name only the database, and put the token in MOTHERDUCK_TOKEN")
        return database

    @property
    def file(self) -> Path:
        return Path(resolve_location(self.path, "COVE_WAREHOUSE_PATH"))

    @property
    def project_directory(self) -> Path:
        return Path(resolve_location(self.project, "COVE_WAREHOUSE_PROJECT"))

    def check_build_path(self) -> None:
        """Raise a UsageError for a path that DuckDB or dbt-duckdb would split as if it were a URL."""
        if character := next((candidate for candidate in "?#" if candidate in str(self.file)), None):
            raise UsageError(
                f"The warehouse cannot be built at {self.file}, because the path contains {character!r}. "
                "Set warehouse.path or COVE_HOME to a path with no ? or #"
            )

    @property
    def state_directory(self) -> Path:
        return self.file.with_name(f"{self.file.name}.state")

    @property
    def draft_file(self) -> Path:
        """The copy being built, or left by a failed build. dbt takes the database's name from the file's."""
        self.check_build_path()
        return self.state_directory / "draft" / "warehouse.duckdb"
