"""What the warehouse is built from: the store's current files, the settings and the dbt project."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cove.warehouse.project import ProjectFiles
from cove.warehouse.settings import WarehouseSettings
from platform_core.hashing import digest
from platform_core.source import AnySource
from platform_core.storage.base import Store
from platform_core.tables import Table

COVE_PROJECT_KEY, USER_PROJECT_KEY = "cove_project", "user_project"  # keys of `compute_fingerprints`


@dataclass(frozen=True)
class TableGroup:
    """Tables that change together, and the current version of each unit that has their rows.

    A unit is a dataset's day, whose version is its prefix; or a loose file, such as an analysis.
    """

    source: str
    tables: Sequence[Table]
    store: Store
    units: Mapping[str, str]
    prefix: str | None = None  # of the loose files, if the units are not days
    datasets: Sequence[str] = ()  # those that the settings enable
    outdated: Mapping[str, str] = field(default_factory=dict)  # `Entry.outdated_definition`, by unit

    @property
    def name(self) -> str:
        return self.prefix or self.source

    @cached_property
    def content_fingerprint(self) -> str:
        return digest(self.units)

    @cached_property
    def schema_fingerprint(self) -> str:
        return digest([(table.name, [(c.name, c.type) for c in table.columns]) for table in self.tables])


@dataclass(frozen=True)
class BuildInputs:
    table_groups: Sequence[TableGroup]
    settings: WarehouseSettings

    @classmethod
    def read(cls, sources: Sequence[AnySource], settings: WarehouseSettings) -> "BuildInputs":
        return cls([group for source in sources for group in _iter_table_groups(source)], settings)

    @cached_property
    def project_files(self) -> ProjectFiles:
        return ProjectFiles.read(self.settings)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.compute_fingerprints())

    @cached_property
    def cove_fingerprint(self) -> str:
        """The fingerprint of everything but the user's dbt project."""
        return digest(self.compute_fingerprints() | {USER_PROJECT_KEY: ""})

    def compute_fingerprints(self, loaded: Mapping[str, Mapping[str, str]] | None = None) -> dict[str, str]:
        """Return a fingerprint for each dbt project and each raw table, by `schema.table`.

        A table's is that of the unit versions in `loaded` or, if that is None, of those in the store.
        """
        tables: dict[str, str] = {}
        for group in self.table_groups:
            content = group.content_fingerprint if loaded is None else digest(loaded[group.name])
            fingerprint = digest(group.schema_fingerprint, content, group.outdated)
            names = [table.name for table in group.tables] + ([] if group.prefix else ["days"])
            tables |= {f"raw_{group.source}.{name}": fingerprint for name in names}
        return tables | {
            "raw_cove.settings": digest(self.settings.baseline),
            "raw_cove.units": digest(tables, [group.content_fingerprint for group in self.table_groups]),
            COVE_PROJECT_KEY: self.project_files.cove_fingerprint,
            USER_PROJECT_KEY: self.project_files.fingerprint,
        }


def _iter_table_groups(source: AnySource) -> Iterator[TableGroup]:
    store, ledgers = source.store, source.ledgers()
    days = {
        entry.folder.rpartition("/")[0]: entry.folder
        for entries in ledgers.values()
        for entry in entries.values()
        if entry.folder
    }
    outdated = {
        entry.folder.rpartition("/")[0]: entry.outdated_definition
        for entries in ledgers.values()
        for entry in entries.values()
        if entry.folder and entry.outdated_definition
    }
    yield TableGroup(source.name, source.tables, store, days, datasets=list(ledgers), outdated=outdated)
    for prefix, table in source.unpartitioned_tables.items():
        yield TableGroup(source.name, [table], store, _list_loose_files(store, prefix), prefix)


def _list_loose_files(store: Store, prefix: str) -> dict[str, str]:
    fingerprints = store.list_fingerprints(prefix).items()
    return {f"{prefix}/{name}": digest(value) for name, value in fingerprints if name.endswith(".parquet")}
