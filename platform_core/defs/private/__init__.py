"""Every use of a private Dagster name. Each `dagster.yaml` names the two classes exported here."""

from platform_core.defs.private.event_log import PooledSqliteEventLog
from platform_core.defs.private.instance import WatchedInstance

__all__ = ["PooledSqliteEventLog", "WatchedInstance"]
