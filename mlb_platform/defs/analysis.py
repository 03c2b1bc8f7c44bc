"""The team analysis as an asset, and its job."""

import time
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any

import dagster as dg
import msgspec
from pydantic import Field

from mlb_platform.analysis import report
from mlb_platform.analysis.team import Analysis, GameTypes, analyse, find_missing_dates
from mlb_platform.clubs import find_club
from mlb_platform.defs.resources import MlbApiResource, create_source
from mlb_platform.settings import MlbSettings
from mlb_platform.source import MlbSource
from mlb_platform.tables.schemas import ANALYSES, GAMES
from platform_core.days import parse_day, validate_day_range
from platform_core.defs import events
from platform_core.defs.resources import StoreResource
from platform_core.defs.runs import SOURCE_TAG, build_retry_policy, wrap_step
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from platform_core.text import pluralize

OP_NAME = "analyse_team"
JOB_NAME = "mlb_team_analysis"
RESULT_KEY = "analysis"  # the metadata entry from which `cove mlb report` prints
ENOUGH_GAMES_CHECK = "has_enough_games"


class AnalysisConfig(dg.Config):
    team: str = Field(description="A team's name, city, abbreviation or id.")
    first_day: str = Field(description="Such as 2025-05-17.")
    last_day: str = Field(default="yesterday", description="Inclusive.")
    game_types: GameTypes = Field(default="regular", description="Which games count.")
    skip_if_too_few: bool = Field(
        default=False, description="With too few games, skip the analysis instead of failing."
    )


def build_analysis_asset(settings: MlbSettings) -> dg.AssetsDefinition:
    """Return the `mlb/analyses` asset, with a check that the range has `settings.min_games` games."""
    key, min_games = dg.AssetKey(["mlb", ANALYSES.name]), settings.min_games

    @dg.multi_asset(
        name=OP_NAME,
        specs=[
            dg.AssetSpec(
                key,
                deps=[dg.AssetKey(["mlb", GAMES.name])],
                description="A team's game durations and margins over a range of days, with a report. Give "
                "the team and the days in the launchpad. Missing days are fetched first.",
                group_name="mlb",
                kinds={"python", "parquet"},
                owners=settings.owners,
                code_version="1",
                skippable=True,
                metadata={"dagster/column_schema": events.build_column_schema(ANALYSES)},
            )
        ],
        check_specs=[
            dg.AssetCheckSpec(
                ENOUGH_GAMES_CHECK, asset=key, description=f"At least {min_games} games.", blocking=True
            )
        ],
        can_subset=True,  # so that the check's result is optional too
        retry_policy=build_retry_policy(settings.retries.step),
        pool="mlb",
    )
    def analyse_team(
        context: dg.AssetExecutionContext,
        config: AnalysisConfig,
        store: StoreResource,
        mlb_api: MlbApiResource,
    ) -> Iterator[Any]:
        source = create_source(settings, store, mlb_api)
        with wrap_step(source.name, context, retry_transient=True):
            days = _parse_days(source, config)
            team = find_club(source, config.team, range(days[0].year, days[-1].year + 1))
            yield from _fetch_missing_days(source, days, context.instance)
            analysis = analyse(source, team, days[0], days[-1], config.game_types)
            game_count = len(analysis.games)
            if game_count >= min_games and context.selected_asset_keys:
                yield dg.MaterializeResult(asset_key=key, metadata=_save_analysis(source, analysis))
        description = (
            f"{report.format_title(analysis)}: {pluralize(game_count, 'game')} ({config.game_types})"
        )
        if is_too_few := game_count < min_games:
            description += f", but an analysis needs {min_games} (mlb.min_games)."
        if is_too_few and config.skip_if_too_few:
            context.log.info(description)
            return
        if context.selected_asset_check_keys:
            yield dg.AssetCheckResult(
                passed=not is_too_few, description=description, metadata={"games": game_count}
            )
        if is_too_few:
            raise dg.Failure(description, allow_retries=False)

    return analyse_team


def build_analysis_job(asset: dg.AssetsDefinition) -> Any:
    """Return the job that materializes the analysis `asset`."""
    return dg.define_asset_job(
        JOB_NAME,
        selection=[asset],
        description="Analyses one team's games over a range of days.",
        run_tags={SOURCE_TAG: "mlb"},
    )


def _parse_days(source: MlbSource, config: AnalysisConfig) -> list[date]:
    today = source.settings.get_today(datetime.now(UTC))
    bounds = (parse_day(text, today, month_first=True) for text in (config.first_day, config.last_day))
    return validate_day_range(*bounds, earliest=source.settings.first_day, today=today)


def _fetch_missing_days(source: MlbSource, days: list[date], instance: dg.DagsterInstance) -> Iterator[Any]:
    if missing_dates := find_missing_dates(source.ledgers()[source.name], days):
        deadline = time.monotonic() + source.settings.timeouts.run
        for outcomes in publish_days(source, missing_dates, Mode.UPDATE, datetime.now(UTC), deadline):
            yield from events.iter_day_events(source, source.assets, source.all_checks, outcomes, instance)


def _save_analysis(source: MlbSource, analysis: Analysis) -> dict[str, Any]:
    return {
        "report": dg.MetadataValue.md(report.render_markdown(analysis)),
        "club": analysis.team.name,
        "games": len(analysis.games),
        "summary": dg.MetadataValue.json(msgspec.to_builtins(analysis.summary())),
        RESULT_KEY: dg.MetadataValue.json(msgspec.to_builtins(analysis)),
        "path": dg.MetadataValue.path(source.store.url(analysis.save(source.store))),
        "dagster/row_count": 1,
    }
