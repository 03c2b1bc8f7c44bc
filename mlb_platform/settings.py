"""The `[mlb]` settings."""

from datetime import date
from typing import ClassVar
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from platform_core.source_settings import SourceSettings


class MlbSettings(SourceSettings):
    section: ClassVar[str] = "mlb"

    api: str = Field("https://statsapi.mlb.com/api", description="The MLB Stats API's base URL.")
    first_day: date = Field(
        date(2000, 1, 1), description="The first daily partition. MLB's data starts in 1901."
    )
    timezone: str = Field("America/New_York", description="The time zone of `yesterday` and schedules.")
    days_at_once: int = Field(4, ge=1, le=256, description="Maximum number of days processed concurrently.")
    requests_at_once: int = Field(
        8,
        ge=1,
        le=32,
        description="Maximum concurrent requests, across all commands and runs that share a home.",
    )
    skip_games: list[int] = Field([], description="Ids of games to exclude, so that their days can load.")
    min_games: int = Field(5, ge=1, description="Minimum number of games in a team analysis.")
    report_teams: list[str | int] = Field([], description="Teams that get a daily month-to-date report.")
    report_cron: str = Field(
        "0 10 * * *",
        pattern=r"^(@\w+|\S+( +\S+){4})$",
        description="Cron schedule of the `report_teams` reports.",
    )

    @field_validator("api")
    @classmethod
    def _validate_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query:
            raise ValueError("must be an http:// or https:// URL, such as https://statsapi.mlb.com/api")
        return url.rstrip("/")
