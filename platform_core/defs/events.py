"""Converts a day's outcomes to Dagster events: one materialization per asset, one evaluation per check."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from platform_core.checks import Check, CheckResult
from platform_core.defs.private.assets import get_check_target
from platform_core.defs.private.tags import DATA_VERSION_TAG
from platform_core.hashing import digest
from platform_core.ledger import State, get_worst_state
from platform_core.partitions.outcome import Outcome
from platform_core.source import AnySource, Asset
from platform_core.tables import Table


def get_asset_key(source: AnySource, name: str) -> dg.AssetKey:
    return dg.AssetKey([source.name, name])


def compute_data_version(outcomes: Sequence[Outcome]) -> str:
    """Return a day's Dagster data version: a hash of the dataset versions in `outcomes`."""
    return digest({outcome.dataset: outcome.record.version for outcome in outcomes if outcome.record})


def build_column_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [dg.TableColumn(column.name, column.type, column.description) for column in table.columns]
    )


def iter_day_events(
    source: AnySource,
    assets: Sequence[Asset],
    checks: Sequence[Check],
    outcomes: Sequence[Outcome],
    instance: dg.DagsterInstance,
    preview: bool = False,
) -> Iterator[dg.AssetMaterialization | dg.AssetCheckEvaluation]:
    """Yield the materializations of `assets` and the evaluations of `checks` for one day's `outcomes`.

    Materializations require a commit record for every dataset; `preview` adds Markdown previews.
    """
    if all(outcome.record for outcome in outcomes):
        yield from (_build_materialization(source, asset, outcomes, preview) for asset in assets)
    yield from iter_check_evaluations(source, checks, outcomes, instance)


def _build_materialization(
    source: AnySource, asset: Asset, outcomes: Sequence[Outcome], preview: bool
) -> dg.AssetMaterialization:
    records = {outcome.dataset: outcome.record for outcome in outcomes if outcome.record}
    metadata: dict[str, Any] = {
        "state": get_worst_state(outcome.state for outcome in outcomes).value,
        "changed": any(outcome.changed for outcome in outcomes),
        "dagster/partition_row_count": sum(record.rows.get(asset.name, 0) for record in records.values()),
    }
    if asset.table:
        # Descriptions are on the asset's definition; repeating them daily would double an event's cost.
        metadata["schema"] = ", ".join(f"{column.name} {column.type}" for column in asset.table.columns)
    for dataset, record in records.items():
        file = asset.table.file if asset.table and asset.table.file in record.files else ""
        dataset_metadata: dict[str, Any] = {
            "path": dg.MetadataValue.path(source.store.url(f"{record.folder}/{file}"))
        }
        if asset is source.assets[0]:
            dataset_metadata |= {
                name: value for name, value in record.details.items() if _is_displayed(name, value)
            }
        if preview and (markdown := source.preview(asset, record)):
            dataset_metadata["preview"] = dg.MetadataValue.md(markdown)
        metadata |= {
            _get_label_prefix(dataset, outcomes) + name: value for name, value in dataset_metadata.items()
        }
    return dg.AssetMaterialization(
        get_asset_key(source, asset.name),
        partition=str(outcomes[0].day),
        metadata=metadata,
        tags={DATA_VERSION_TAG: compute_data_version(outcomes)},
    )


def iter_check_evaluations(
    source: AnySource, checks: Sequence[Check], outcomes: Sequence[Outcome], instance: dg.DagsterInstance
) -> Iterator[dg.AssetCheckEvaluation]:
    """Yield an evaluation for each of `checks` that has a result in one day's `outcomes`."""
    day, landing_check = str(outcomes[0].day), source.landing_check
    keys = {check.asset: get_asset_key(source, check.asset) for check in checks}
    targets = {asset: get_check_target(instance, key, day) for asset, key in keys.items()}
    for check in checks:
        rules = {
            _get_label_prefix(outcome.dataset, outcomes) + rule: problem
            for outcome in outcomes
            for result in [*outcome.checks, *_evaluate_landing(source, landing_check, outcome)]
            if result.name == check.name
            for rule, problem in result.rules.items()
        }
        if rules:
            result = CheckResult(check.name, check.blocking, rules)
            yield dg.AssetCheckEvaluation(
                asset_key=keys[check.asset],
                check_name=check.name,
                passed=result.passed,
                description=result.problem or None,
                metadata={"rules": {rule: problem or "ok" for rule, problem in rules.items()}},
                severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
                partition=day,
                target_materialization_data=targets[check.asset],
            )


def _evaluate_landing(source: AnySource, landing_check: Check, outcome: Outcome) -> list[CheckResult]:
    if outcome.state == State.WAITING or any(result.name == landing_check.name for result in outcome.checks):
        return []
    problems = [outcome.problem] if outcome.problem else []
    if outcome.quarantine:
        problems = [
            f"A blocking check failed; the rejected files are in {source.store.url(outcome.quarantine)}"
        ]
    return [landing_check.result({"published_whole": problems})]


def _get_label_prefix(dataset: str, outcomes: Sequence[Outcome]) -> str:
    return f"{dataset.rpartition('/')[2]}: " if len(outcomes) > 1 else ""


def _is_displayed(name: str, value: object) -> bool:
    return not name.startswith("_") and isinstance(value, str | int | float)
