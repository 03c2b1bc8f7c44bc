"""Probes each of Cove's dependencies, and gives the remediation for those that fail."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from cove.alerts.routes import check_routes
from cove.alerts.settings import AlertSettings
from cove.alerts.state import check_alert_state
from cove.dagster_storage import check_database_integrity
from cove.environment import resolve_dagster_home
from cove.settings import check_settings
from cove.sources import REJECTED_PLUGINS, SOURCES, PluginError, load_source, load_sources
from cove.warehouse import connect
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.status import WarehouseStatus
from mlb_platform.ingestion.corrections import CorrectionTracker
from mlb_platform.source import MlbSource
from platform_core.config.locations import get_home
from platform_core.errors import CoveError, TransientError, UsageError, format_error
from platform_core.storage import open_store
from platform_core.storage.base import StoreError
from platform_core.storage.local import LocalStore
from platform_core.sync.calendar import read_automation_start

STORE_REMEDIATION = (
    "Check COVE_STORE, free space and permissions; for S3, the AWS_* variables and docs/deployment.md."
)


@dataclass(frozen=True)
class ProbeResult:
    subject: str
    healthy: bool
    detail: str
    remediation: str = ""


# The remediation for each class of error; the first match applies. Any other error states its own.
Remediations = Mapping[type[Exception], str]


def run_probes() -> Iterator[ProbeResult]:
    """Yield a result for each dependency. If the settings are invalid, no other probe runs."""
    settings_remediation = f"Edit {get_home() / 'cove.toml'} or .env; see docs/settings.md."
    settings = _run_probe("settings", _probe_settings, {Exception: settings_remediation})
    yield settings
    if not settings.healthy:
        return
    for name, cause in REJECTED_PLUGINS.items():
        yield ProbeResult("plug-in", False, format_error(PluginError(name, cause)))
    probes: list[tuple[str, Callable[[], str], Remediations]] = [("store", _probe_store, {})]
    for name in SOURCES:
        network_remediation = f"Check the network and the [{name}] settings."
        probes.append((name, partial(_probe_source, name), {TransientError: network_remediation}))
    probes += [
        ("warehouse", _probe_warehouse, {Exception: "`cove warehouse build` rebuilds it from the store."}),
        ("alerts", _probe_alerts, {UsageError: "Correct [alerts], then test it with `cove alerts test`."}),
    ]
    if resolve_dagster_home().exists():
        probes.append(("dagster", _probe_dagster_home, {}))
    with ThreadPoolExecutor(len(probes)) as pool:
        yield from pool.map(lambda arguments: _run_probe(*arguments), probes)


def _run_probe(subject: str, probe: Callable[[], str], remediations: Remediations) -> ProbeResult:
    try:
        return ProbeResult(subject, True, probe())
    except Exception as error:
        candidates = [(StoreError, STORE_REMEDIATION), *remediations.items()]
        remediation = next((text for error_type, text in candidates if isinstance(error, error_type)), "")
        return ProbeResult(subject, False, format_error(error), remediation)


def _probe_settings() -> str:
    check_settings()
    file = get_home() / "cove.toml"
    return str(file) if file.exists() else f"defaults ({file} does not exist)"


def _probe_store() -> str:
    store, prefix = open_store(), f"doctor-{secrets.token_hex(8)}"  # unique, so no other object is deleted
    key = f"{prefix}/probe"
    try:
        for content in (b"created", b"replaced"):  # the two writes are conditional in different ways
            store.update(key, partial(lambda new_content, _: new_content, content))
        if store.read(key) != b"replaced" or "probe" not in store.list_sizes(prefix):
            raise StoreError(f"{store.root} did not return what was written")
    finally:
        store.delete(prefix)
    return f"{store.root} can be read, listed and written"


def _probe_source(name: str) -> str:
    source = load_source(name)
    source.ledgers()
    read_automation_start(source)
    if isinstance(source, MlbSource):
        CorrectionTracker(source.api, source.store, {}, datetime.now(UTC))  # decodes mlb/corrections.json
    return source.probe()


def _probe_dagster_home() -> str:
    check_database_integrity(directory := resolve_dagster_home())
    return f"{directory} has no corrupt SQLite file"


def _probe_warehouse() -> str:
    settings = WarehouseSettings.load()
    if not settings.file.exists():
        return "not built yet; the first sync builds it"
    connect().close()
    try:
        status = WarehouseStatus.read(settings, load_sources())
    except CoveError:  # reported under the store or the source; a build would not fix it
        return f"{settings.file} opens, but cannot be compared with the store"
    if status.has_failed_build:
        raise CoveError("the last build failed, so its data is older than the store")
    return f"{settings.file} is " + (
        "up to date" if status.is_current else "stale; a sync or the sensor updates it"
    )


def _probe_alerts() -> str:
    for store in (open_store(), LocalStore(str(get_home() / "local"))):
        check_alert_state(store)
    if routes := "; ".join(check_routes(AlertSettings.load())):
        return f"{routes}. Nothing was sent; `cove alerts test` does that"
    return "log only; see docs/alerts.md to add destinations"
