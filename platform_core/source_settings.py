"""The settings that every source has."""

from datetime import UTC, date, datetime, timedelta
from typing import Any, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import Field, field_validator, model_validator

from platform_core.config.sections import SettingsSection, SettingsTable
from platform_core.retries import Retries, Timeouts

MAX_LATE_HOURS = 10_000_000  # subtracted from today, so it must stay within datetime's range
DEFAULT_CRON = "0 9 * * *"
_VALIDATION_TIME = datetime(2000, 1, 1, tzinfo=UTC)


class ScheduleSettings(SettingsTable):
    """When the latest day is fetched: by one of `cron`, `every_hours` and `rrule`."""

    cron: str | None = Field(
        None, description=f"A cron expression; `{DEFAULT_CRON}` if none of the three is set."
    )
    every_hours: float | None = Field(None, gt=0, description="An interval, in place of cron.")
    rrule: str | None = Field(None, description="An iCalendar rule, such as `FREQ=DAILY;BYHOUR=6,18`.")

    @model_validator(mode="after")
    def _validate_rule(self) -> Self:
        if sum(rule is not None for rule in (self.cron, self.every_hours, self.rrule)) > 1:
            raise ValueError("give only one of cron, every_hours and rrule")
        if self.cron:
            if len(self.cron.split()) != 5:
                raise ValueError("cron needs five fields: minute, hour, day, month, weekday")
            try:
                CronSim(self.cron, _VALIDATION_TIME)
            except CronSimError as error:
                raise ValueError(f"cron is not a cron line ({error})") from None
        if self.rrule:
            try:
                self._parse_rule(_VALIDATION_TIME).after(_VALIDATION_TIME)
            except (ValueError, TypeError) as error:
                hint = "a DTSTART needs a TZID"
                raise ValueError(f"rrule is not an iCalendar rule; {hint} ({error})") from None
        return self

    def is_due_between(self, after: datetime, until: datetime, anchor: datetime) -> bool:
        """Whether the interval or RRULE, counted from `anchor`, falls due in (after, until]."""
        if self.every_hours:
            interval = timedelta(hours=self.every_hours)
            return (until - anchor) // interval > (after - anchor) // interval
        return (next_time := self._parse_rule(anchor).after(after)) is not None and next_time <= until

    def _parse_rule(self, anchor: datetime) -> Any:
        from dateutil.rrule import rrulestr

        return rrulestr(self.rrule or "", dtstart=anchor)


class RepairSettings(SettingsTable):
    """How self-repair retries non-final partitions. Each delay is twice the previous one."""

    every: int = Field(300, ge=1, description="Seconds between ticks of the repair and changes sensors.")
    first_wait: float = Field(300, ge=0, description="Seconds before a partition's second attempt.")
    longest_wait: float = Field(43_200, ge=0, description="Maximum seconds between attempts.")
    longest_outage_wait: float = Field(1_800, ge=0, description="The same, after a transient error.")
    days_per_tick: int = Field(
        31,
        ge=1,
        le=366,
        description="Maximum partitions requested per tick, and about the fewest audited per day.",
    )
    audit_period_days: int = Field(
        30, ge=1, description="The daily audit verifies every checksum within this many days."
    )


class SourceSettings(SettingsSection):
    """A source's subclass sets `section`, gives `first_day` a default, and may change the other defaults."""

    first_day: date = Field(description="The first daily partition.")
    timezone: str = Field("UTC", description="Time zone of the source's partitions and schedule.")
    automatic: bool = Field(True, description="Whether the schedule and sensors are enabled by default.")
    schedule: ScheduleSettings = Field(
        default_factory=ScheduleSettings, description="When the latest day is fetched."
    )
    repair: RepairSettings = Field(
        default_factory=RepairSettings, description="How non-final partitions are retried."
    )
    late_after_hours: float = Field(24, gt=0, description="Hours after a day ends before it is late.")
    days_at_once: int = Field(8, ge=1, le=256, description="Maximum partitions processed concurrently.")
    owners: list[str] = Field(["team:data"], description="Owners shown in Dagster: emails or `team:NAME`.")
    retries: Retries = Field(default_factory=Retries, description="Overrides `[retries]` for this source.")
    timeouts: Timeouts = Field(default_factory=Timeouts, description="Overrides `[timeouts]` likewise.")

    @classmethod
    def get_inherited_values(cls) -> dict[str, Any]:
        return {
            section_type.section: section_type.load().model_dump(exclude_unset=True)
            for section_type in (Retries, Timeouts)
        }

    @field_validator("timezone")
    @classmethod
    def _validate_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; use a name such as America/New_York") from None
        return name

    @field_validator("late_after_hours")
    @classmethod
    def _check_hours_range(cls, hours: float) -> float:
        if hours > MAX_LATE_HOURS:
            raise ValueError(f"must be at most {MAX_LATE_HOURS:,}")
        return hours

    def get_today(self, now: datetime) -> date:
        """Return the date of `now` in the source's time zone."""
        return now.astimezone(ZoneInfo(self.timezone)).date()
